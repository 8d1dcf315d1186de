#include "gateway/cli/fleet.hpp"

#include <fmt/format.h>

#include <array>
#include <chrono>
#include <cmath>
#include <numbers>
#include <string>
#include <string_view>

namespace edgestate {
namespace {

/// What one device's sensors see at one moment.
struct Surroundings {
  std::size_t device = 0;
  double seconds = 0;
  /// From -1 to 1.
  double noise = 0;

  /// From -1 to 1, out of step with the neighbours.
  double wave(double period_seconds) const {
    return std::sin(2 * std::numbers::pi * seconds / period_seconds + static_cast<double>(device));
  }
  int battery() const { return 100 - static_cast<int>(device * 37 % 70); }
  int rssi() const {
    return -52 - static_cast<int>(device * 11 % 30) + static_cast<int>(3 * noise);
  }
};

std::string greenhouse_state(const Surroundings& now) {
  return fmt::format(
      R"({{"temperature":{:.1f},"humidity":{:.0f},"soil_moisture":{:.0f},"battery":{},"rssi":{}}})",
      23 + 3 * now.wave(600) + 0.1 * now.noise, 68 - 9 * now.wave(600) + now.noise,
      41 + 6 * now.wave(1500), now.battery(), now.rssi());
}

std::string freezer_state(const Surroundings& now) {
  const bool door_open = now.wave(170) > 0.98;
  return fmt::format(R"({{"temperature":{:.1f},"compressor":"{}","door_open":{}}})",
                     -19 + 1.5 * now.wave(240) + 0.1 * now.noise + (door_open ? 2 : 0),
                     now.wave(240) > 0 ? "on" : "off", door_open);
}

std::string pump_state(const Surroundings& now) {
  const bool running = now.wave(300) > -0.5;
  return fmt::format(R"({{"running":{},"pressure_bar":{:.2f},"flow_lpm":{:.1f}}})", running,
                     running ? 3.2 + 0.08 * now.noise : 0.4, running ? 46 + 1.5 * now.noise : 0.0);
}

std::string meter_state(const Surroundings& now) {
  constexpr double mean_kilowatts = 1.4;
  const double at_start_kwh = 1200 + static_cast<double>(now.device % 97) * 83;
  return fmt::format(R"({{"power_w":{:.0f},"voltage":{:.1f},"energy_kwh":{:.3f}}})",
                     1000 * mean_kilowatts + 500 * now.wave(120) + 30 * now.noise,
                     230 + 1.5 * now.noise, at_start_kwh + mean_kilowatts * now.seconds / 3600);
}

std::string room_state(const Surroundings& now) {
  return fmt::format(R"({{"temperature":{:.1f},"co2_ppm":{:.0f},"occupied":{},"battery":{}}})",
                     20.5 + now.wave(900) + 0.1 * now.noise,
                     720 + 260 * now.wave(420) + 8 * now.noise, now.wave(420) > 0, now.battery());
}

struct DeviceKind {
  std::string_view group;
  std::string_view name;
  std::string (*state)(const Surroundings&);
};

constexpr std::array device_kinds{
    DeviceKind{"greenhouse", "bench", greenhouse_state},
    DeviceKind{"freezers", "freezer", freezer_state},
    DeviceKind{"irrigation", "pump", pump_state},
    DeviceKind{"energy", "meter", meter_state},
    DeviceKind{"house", "room", room_state},
};

// Twelve shares no factor with the number of kinds, so trouble visits every group.
constexpr std::size_t trouble_spacing = 12;

bool falls_silent(std::size_t device) {
  return device % trouble_spacing == 5;
}

bool goes_offline(std::size_t device) {
  return device % trouble_spacing == 11;
}

/// A minute out of every two, and not for all devices at once.
bool is_outage(std::size_t device, Duration elapsed) {
  const std::chrono::seconds start{2 + device / trouble_spacing * 17 % 120};
  return elapsed >= start && (elapsed - start) % std::chrono::minutes{2} < std::chrono::minutes{1};
}

std::string topic_of(std::size_t device, std::string_view leaf) {
  const DeviceKind& kind = device_kinds[device % device_kinds.size()];
  return fmt::format("devices/{}/{}-{:02}/{}", kind.group, kind.name,
                     device / device_kinds.size() + 1, leaf);
}

}  // namespace

Fleet::Fleet(std::size_t devices) : states_(devices, State::unheard) {}

Publication Fleet::next(Duration elapsed) {
  // The first device never fails, so the loop ends. The others' unused turns pass on.
  while (true) {
    const std::size_t device = turn_;
    turn_ = (turn_ + 1) % states_.size();
    State& state = states_[device];
    const bool down = state != State::unheard && is_outage(device, elapsed);

    if (goes_offline(device) && down != (state == State::offline)) {
      state = down ? State::offline : State::reporting;
      return {topic_of(device, "availability"), down ? "offline" : "online"};
    }
    if (down && (falls_silent(device) || goes_offline(device))) {
      continue;
    }
    state = State::reporting;
    const Surroundings now{device, std::chrono::duration<double>(elapsed).count(),
                           std::uniform_real_distribution<double>(-1, 1)(random_)};
    return {topic_of(device, "state"), device_kinds[device % device_kinds.size()].state(now)};
  }
}

}  // namespace edgestate
