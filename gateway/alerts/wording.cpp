#include "gateway/alerts/wording.hpp"

#include <algorithm>
#include <array>
#include <ctime>

#include <fmt/core.h>

#include "gateway/core/dates.hpp"
#include "gateway/core/text.hpp"

namespace edgestate::alerts {
namespace {

constexpr std::size_t most_name_bytes = 80;
constexpr std::size_t most_value_bytes = 40;
constexpr std::size_t most_cause_bytes = 200;

std::string local_time(WallTime at) {
  const auto seconds = static_cast<std::time_t>(
      std::chrono::floor<std::chrono::seconds>(at.time_since_epoch()).count());
  std::tm parts{};
  localtime_r(&seconds, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%a %d %b %H:%M %Z", &parts)};
}

/// "Freezer (Kitchen)".
std::string device_label(const DeviceView& device, const DeviceInfo& info) {
  const std::string name = printable(info.name.empty() ? device.id() : info.name, most_name_bytes);
  return info.area.empty() ? name
                           : fmt::format("{} ({})", name, printable(info.area, most_name_bytes));
}

std::string unit_suffix(std::string_view field, const Description& description) {
  const auto unit = description.units.find(field);
  return unit == description.units.end() ? "" : " " + printable(unit->second, most_value_bytes);
}

/// "temperature -18.5 °C".
std::string reading_text(std::string_view field, const Value& value,
                         const Description& description) {
  std::string shown;
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    shown = *text;
  } else if (const auto* number = std::get_if<double>(&value)) {
    shown = fmt::format("{:.7g}", *number);
  } else {
    append_json(shown, value);
  }
  return fmt::format("{} {}{}", printable(field, most_name_bytes),
                     printable(shown, most_value_bytes), unit_suffix(field, description));
}

/// The reading most likely to be what the device is for. Empty if it has none.
std::string main_reading(const DeviceView& device, const Description& description) {
  std::string best;
  int best_rank = 0;
  device.for_each_reading([&](const Reading& reading) {
    const bool housekeeping = reading.name.starts_with("batt") || reading.name == "linkquality" ||
                              reading.name == "voltage" || reading.name == "rssi";
    int rank = description.units.contains(reading.name) ? 3 : 2;
    if (housekeeping) {
      rank = 1;
    } else if (reading.name == "temperature") {
      rank = 4;
    }
    if (rank > best_rank) {
      best_rank = rank;
      best = reading_text(reading.name, reading.value, description);
    }
  });
  return best;
}

std::string absence_text(const Alert& alert, const DeviceView& device, const ClockState& clock) {
  const std::optional<WallTime> heard_at = date_of(device.facts().last_heard, clock);
  if (alert.flapping) {
    return "is flapping: it keeps dropping out and coming back";
  }
  if (device.presence().status == Status::offline) {
    const std::optional<WallTime> since = date_of(device.since(), clock);
    return since ? "has been offline since " + local_time(*since) : "is offline";
  }
  return heard_at ? "has not reported since " + local_time(*heard_at) : "has not been heard from";
}

std::string recovery_text(const Alert& alert, const DeviceView& device, const ClockState& clock) {
  // Raising a device's timeout can make it online again without any message from it.
  const std::optional<WallTime> heard_at = date_of(device.facts().last_heard, clock);
  if (heard_at && *heard_at < alert.since) {
    return "counts as online again, but has not reported since " + local_time(*heard_at);
  }
  return "is reporting again";
}

/// A bridge that is not itself a device has an id such as "zigbee2mqtt//bridge". The double slash
/// looks like a typo, so it is left out.
std::string bridge_label(std::string id) {
  if (const std::size_t gap = id.find("//"); gap != std::string::npos) {
    id.erase(gap, id.substr(gap) == "//bridge" ? std::string::npos : 1);
  }
  return "The bridge " + printable(id, most_name_bytes);
}

}  // namespace

void describe_presence(Alert& alert, const DeviceView& device, const ClockState& clock) {
  const Description description = device.description();
  const std::string label = device_label(device, description.info);
  if (alert.state == Alert::State::resolved) {
    alert.text = fmt::format("{} {}", label, recovery_text(alert, device, clock));
    return;
  }
  alert.since = std::min(alert.since, date_of(device.since(), clock).value_or(alert.since));
  alert.text = fmt::format("{} {}", label, absence_text(alert, device, clock));
  if (const std::string last = main_reading(device, description); !last.empty()) {
    alert.text += "; last " + last;
  }
}

void describe_limit(Alert& alert, const DeviceView& device, const LimitRule& rule,
                    const Value& value) {
  const Description description = device.description();
  const std::string label = device_label(device, description.info);
  const std::string name = rule.name == built_in_rule::low_battery
                               ? "low battery"
                               : printable(rule.name, most_name_bytes);
  const std::string reading = reading_text(alert.field, value, description);
  if (alert.state == Alert::State::resolved) {
    alert.text = fmt::format("{}: {} is over; {}", label, name, reading);
  } else {
    alert.text = fmt::format("{}: {} since {}; {}", label, name, local_time(alert.since), reading);
  }
  alert.value.clear();
  append_json(alert.value, value);
}

void describe_bridge(Alert& alert) {
  const std::string label = bridge_label(alert.device);
  if (alert.state == Alert::State::resolved) {
    alert.text = label + " is back";
  } else if (alert.flapping) {
    alert.text = label + " is flapping: it keeps dropping out and coming back";
  } else {
    alert.text = fmt::format("{} has been offline since {}; no device behind it can be heard",
                             label, local_time(alert.since));
  }
}

void describe_gateway(Alert& alert, std::string_view cause) {
  if (alert.state == Alert::State::resolved) {
    alert.text = fmt::format("edgestate's trouble with the {} is over", alert.field);
  } else {
    alert.text = fmt::format("edgestate has had trouble with the {} since {}{}: {}", alert.field,
                             local_time(alert.since), alert.flapping ? " (flapping)" : "",
                             printable(cause, most_cause_bytes));
  }
}

}  // namespace edgestate::alerts
