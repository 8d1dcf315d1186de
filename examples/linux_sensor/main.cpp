// Publishes this machine's temperature, load and free memory.

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <string>

#include "edgestate/device/session.hpp"
#include "tcp_transport.hpp"

namespace {

using namespace std::chrono_literals;
namespace device = edgestate::device;

constexpr auto ttl = 5min;  // The gateway's default.

device::Number temperature("temperature", device::reading(ttl), /*decimals=*/1, /*deadband=*/1.0);
device::Number load("load", device::reading(ttl), /*decimals=*/2, /*deadband=*/0.1);
device::Integer available_mib("memory.available_mib", device::reading(ttl), /*deadband=*/8);

volatile std::sig_atomic_t stopping = 0;

device::Millis now() {
  const auto uptime = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<device::Millis>(uptime);
}

// What cannot be read is not set, and so is not reported.
void measure() {
  double value = 0;
  if (std::ifstream("/sys/class/thermal/thermal_zone0/temp") >> value) {
    temperature.set(value / 1000);
  }
  if (std::ifstream("/proc/loadavg") >> value) {
    load.set(value);
  }
  std::ifstream memory("/proc/meminfo");
  std::string name;
  std::int64_t kib = 0;
  while (memory >> name >> kib) {
    if (name == "MemAvailable:") {
      available_mib.set(kib / 1024);
    }
    memory.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
}

const char* describe(const device::Session& session) {
  if (session.is_connected()) {
    return "connected";
  }
  switch (session.last_error()) {
    case device::SessionError::none:
      return "connecting";
    case device::SessionError::not_authorised:
      return "the broker refuses the login; set MQTT_USERNAME and MQTT_PASSWORD";
    case device::SessionError::transport:
    case device::SessionError::timeout:
      return "cannot reach the broker; still trying";
    default:
      return "the server does not accept MQTT 3.1.1 from this device; still trying";
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::fputs("usage: linux_sensor HOST PORT GROUP/NAME\n", stderr);
    return 2;
  }
  char outgoing[1024];
  device::Publisher publisher(argv[3], outgoing);
  if (!publisher.is_usable()) {
    std::fputs("linux_sensor: the id must be a short GROUP/NAME, with no + or #\n", stderr);
    return 2;
  }
  publisher.add(temperature);
  publisher.add(load);
  publisher.add(available_mib);

  TcpTransport transport(argv[1], argv[2]);
  device::SessionOptions options;
  options.username = std::getenv("MQTT_USERNAME");
  options.password = std::getenv("MQTT_PASSWORD");
  char incoming[16];
  device::Session session(transport, publisher, incoming, options);

  for (const int signal : {SIGINT, SIGTERM}) {
    std::signal(signal, [](int /*signal*/) { stopping = 1; });
  }
  std::string_view state;
  while (stopping == 0) {
    measure();
    session.poll(now());
    if (state != describe(session)) {
      state = describe(session);
      std::fprintf(stderr, "linux_sensor: %s\n", describe(session));
    }
    transport.wait(2s);
  }
  session.stop();
}
