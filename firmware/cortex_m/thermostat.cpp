// A thermostat that reports its room and takes a setpoint from the gateway. The emulated board has
// no sensor, so the room is simulated.

#include <chrono>

#include "board.hpp"
#include "edgestate/device/session.hpp"

namespace {

using namespace std::chrono_literals;
namespace device = edgestate::device;

constexpr auto ttl = 5min;  // The gateway's default.
constexpr device::Millis sample_period = 1s;
constexpr double lowest_setpoint = 5;
constexpr double highest_setpoint = 35;

constexpr device::SessionOptions session_options() {
  device::SessionOptions options;
  options.keep_alive = 10s;
  options.timeout = 5s;
  return options;
}

[[gnu::section(".bss.buffers")]] char outgoing[256];
[[gnu::section(".bss.buffers")]] char incoming[256];

device::Number temperature("temperature", device::reading(ttl), /*decimals=*/2, /*deadband=*/0.1);
device::Number setpoint("setpoint", device::setting(ttl), /*decimals=*/2);
device::Flag heating("heating", device::setting(ttl));
device::Integer stack_bytes("stack_bytes", device::reading(ttl));

board::Uart uart;
device::Publisher publisher("lab/thermostat", outgoing);
device::Session session(uart, publisher, incoming, session_options());

double room_celsius = 18;
double wanted_celsius = 20;

void apply(const device::Desired& desired, void* /*context*/) {
  const std::optional<double> value = desired.number();
  if (desired.name == "setpoint" && value >= lowest_setpoint && value <= highest_setpoint) {
    wanted_celsius = *value;
    setpoint.set(wanted_celsius);
  }
}

void regulate() {
  const bool heats = room_celsius < wanted_celsius;
  room_celsius += heats ? 0.05 : -0.02;
  temperature.set(room_celsius);
  heating.set(heats);
  stack_bytes.set(board::peak_stack_bytes());
}

}  // namespace

void run_application() {
  board::start_clock();
  publisher.add(temperature);
  publisher.add(setpoint);
  publisher.add(heating);
  publisher.add(stack_bytes);
  publisher.on_delta(apply);
  setpoint.set(wanted_celsius);

  device::Millis sampled_at = board::now() - sample_period;
  while (true) {
    const device::Millis now = board::now();
    if (now - sampled_at >= sample_period) {
      sampled_at = now;
      regulate();
    }
    session.poll(now);
    board::sleep_until_tick();
  }
}
