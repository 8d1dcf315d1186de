// A Paho subscriber that does nothing: the least that any program on this library can cost.
// It answers each line on standard input with the number of messages so far.

#include <mqtt/async_client.h>

#include <atomic>
#include <iostream>
#include <string>

#include "arguments.hpp"

int main(int argc, char** argv) try {
  const edgestate::bench::Arguments arguments(argc, argv);
  std::atomic<std::uint64_t> messages = 0;
  mqtt::async_client client("tcp://127.0.0.1:" + arguments.text("port", ""), "floor",
                            mqtt::create_options(MQTTVERSION_5), nullptr);
  MQTTAsync_setTraceLevel(MQTTASYNC_TRACE_ERROR);
  client.set_message_callback([&messages](const mqtt::const_message_ptr&) { ++messages; });

  mqtt::connect_options options;
  options.set_mqtt_version(MQTTVERSION_5);
  options.set_clean_start(true);
  client.connect(options)->wait();
  client.subscribe("#", 1, mqtt::subscribe_options(true, false))->wait();

  for (std::string line; std::getline(std::cin, line);) {
    std::cout << messages << '\n' << std::flush;
  }
  client.disconnect()->wait();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
