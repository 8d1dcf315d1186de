// A heater on Wi-Fi. It reports a temperature, and takes its limits from the gateway:
//
//   curl -X PATCH -d '{"limits": {"low": 8}}' localhost:8470/api/v1/desired/barn/heater

#include <Edgestate.h>
#include <WiFi.h>

using namespace edgestate::device;
using namespace std::chrono_literals;

const char* const wifi_name = "your network";
const char* const wifi_password = "its password";
const char* const broker_host = "192.168.1.10";
const uint16_t broker_port = 1883;

const int sensor_pin = A0;
const int relay_pin = 5;
const double degrees_of_hysteresis = 1;

constexpr auto ttl = 5min;  // The gateway's default.
Number temperature("temperature", reading(ttl), /*decimals=*/1, /*deadband=*/0.2);
Number low_limit("limits.low", setting(ttl), /*decimals=*/1);
Flag heating("heating", setting(ttl));

WiFiClient wifi;
Client& network = wifi;  // Any of Arduino's clients will do.
ArduinoTransport transport(network, broker_host, broker_port);
char outgoing[256];
char incoming[256];
Publisher publisher("barn/heater", outgoing);
Session session(transport, publisher, incoming);

double low_celsius = 5;
bool is_heating = false;

// A TMP36 on a 10-bit input of 3.3 V. Put your own sensor here.
double read_celsius() {
  return analogRead(sensor_pin) * 330.0 / 1023 - 50;
}

void take_desired(const Desired& desired, void* /*context*/) {
  const std::optional<double> value = desired.number();
  if (desired.name == "limits.low" && value >= 0 && value <= 30) {
    low_celsius = *value;
    low_limit.set(low_celsius);
  }
}

void setup() {
  pinMode(relay_pin, OUTPUT);
  analogReadResolution(10);
  WiFi.begin(wifi_name, wifi_password);

  publisher.add(temperature);
  publisher.add(low_limit);
  publisher.add(heating);
  publisher.on_delta(take_desired);
  low_limit.set(low_celsius);
}

void loop() {
  const double celsius = read_celsius();
  is_heating = celsius < low_celsius + (is_heating ? degrees_of_hysteresis : 0);
  digitalWrite(relay_pin, is_heating ? HIGH : LOW);
  temperature.set(celsius);
  heating.set(is_heating);

  session.poll(Millis(millis()));
  delay(100);
}
