#include "gateway/decode/presets/zigbee2mqtt/bridge_messages.hpp"

#include <set>

#include "gateway/core/json_writer.hpp"

namespace edgestate::decode::zigbee {
namespace {

std::chrono::seconds shortest_period(Json endpoints) {
  // 0 and 65535 turn periodic reports off.
  constexpr double longest = 65534;
  std::optional<double> shortest;
  endpoints.for_each_member([&](std::string_view, Json endpoint) {
    endpoint["configured_reportings"].for_each_element([&](Json reporting) {
      const auto [cluster, interval] = reporting.pick("cluster", "maximum_report_interval");
      const double seconds = interval.number().value_or(0);
      // Many devices accept a period for their battery and never keep to it.
      if (cluster.text() != "genPowerCfg" && seconds >= 1 && seconds <= longest) {
        shortest = std::min(shortest.value_or(seconds), seconds);
      }
    });
  });
  return std::chrono::seconds{static_cast<std::int64_t>(shortest.value_or(0))};
}

void add_units(Description& description, Json exposes, const std::string& prefix) {
  exposes.for_each_element([&](Json expose) {
    const auto [property, unit, features] = expose.pick("property", "unit", "features");
    if (!unit.text() && !features) {
      return;
    }
    const std::string name = prefix + std::string(property.text().value_or(""));
    if (name.size() > limits::name_bytes) {
      return;
    }
    if (property.text() && !unit.text().value_or("").empty()) {
      description.units.emplace(name, *unit.text());
    }
    add_units(description, features, property.text() ? name + '.' : prefix);
  });
}

InventoryEntry::Standing standing_of(Json device) {
  const auto [disabled, state, completed] =
      device.pick("disabled", "interview_state", "interview_completed");
  if (disabled.is_true()) {
    return InventoryEntry::Standing::disabled;
  }
  const bool is_pending = state ? is_one_of(state.text().value_or(""), "PENDING", "IN_PROGRESS")
                                : completed.is_bool() && !completed.is_true();
  return is_pending ? InventoryEntry::Standing::being_interviewed
                    : InventoryEntry::Standing::listed;
}

InventoryEntry read_entry(Json device, std::string_view address, std::string_view name) {
  const auto [type, power_source, endpoints, definition, model_id, manufacturer] =
      device.pick("type", "power_source", "endpoints", "definition", "model_id", "manufacturer");
  const auto [model, vendor, exposes] = definition.pick("model", "vendor", "exposes");
  Description description;
  DeviceInfo& info = description.info;
  info.name = name;
  info.model = (definition.is_object() ? model : model_id).text().value_or("");
  info.manufacturer = (definition.is_object() ? vendor : manufacturer).text().value_or("");
  if (const std::string_view source = power_source.text().value_or("");
      !source.empty() && source != "Unknown") {
    info.power = source == "Battery" ? "battery" : "mains";
  }
  add_units(description, exposes, "");

  const bool on_battery = info.power == "battery";
  return {.address = std::string(address),
          .name = std::string(name),
          .standing = standing_of(device),
          .habits = {.period = shortest_period(endpoints),
                     .on_battery = on_battery,
                     .is_awake = info.power == "mains" || (type.text() == "Router" && !on_battery)},
          .description = description.pack()};
}

/// A device's option: `false` is off, `true` or an object is on, and anything else says nothing.
std::optional<bool> availability_option(Json options) {
  const Json option = options["availability"];
  if (option.is_bool() || option.is_object()) {
    return option.is_true() || option.is_object();
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::vector<InventoryEntry>> read_inventory(Json devices) {
  std::vector<InventoryEntry> entries;
  std::set<std::string_view> addresses;
  std::set<std::string_view> names;
  bool is_sound = true;
  bool is_empty = true;
  devices.for_each_element([&](Json device) {
    is_empty = false;
    const auto [type, address, name] = device.pick("type", "ieee_address", "friendly_name");
    if (type.text() == "Coordinator") {
      return;
    }
    is_sound = is_sound && !address.text().value_or("").empty() &&
               !name.text().value_or("").empty() && addresses.insert(*address.text()).second &&
               names.insert(*name.text()).second;
    if (is_sound) {
      entries.push_back(read_entry(device, *address.text(), *name.text()));
    }
  });
  if (!is_sound || is_empty) {
    return std::nullopt;
  }
  return entries;
}

bool BridgeSettings::has_availability(std::string_view address) const {
  const auto own = own_availability.find(address);
  return own != own_availability.end() ? own->second : usual_availability.value_or(availability);
}

std::string BridgeSettings::to_json() const {
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.member("availability", availability);
  json.begin_object("device_options");
  json.member("availability", usual_availability);
  json.end_object();
  json.begin_object("devices");
  for (const auto& [address, is_on] : own_availability) {
    json.begin_object(address);
    json.member("availability", is_on);
    json.end_object();
  }
  json.end_object();
  json.begin_object("advanced");
  json.member("last_seen", std::string_view(last_seen ? "epoch" : "disable"));
  json.end_object();
  json.begin_object("health");
  json.member("reset_on_check", health_resets);
  json.end_object();
  json.end_object();
  return text;
}

std::optional<BridgeSettings> read_settings(Json config) {
  if (!config.is_object()) {
    return std::nullopt;
  }
  const auto [availability, device_options, devices, advanced, health] =
      config.pick("availability", "device_options", "devices", "advanced", "health");
  // Version 1 has `true`, or an object without the key.
  const Json enabled = availability["enabled"];
  BridgeSettings settings{
      .availability = enabled ? enabled.is_true() : availability_option(config).value_or(false),
      .usual_availability = availability_option(device_options),
      .last_seen = advanced["last_seen"].text().value_or("disable") != "disable",
      .health_resets = health["reset_on_check"].is_true()};
  devices.for_each_member([&](std::string_view address, Json options) {
    if (const std::optional<bool> is_on = availability_option(options)) {
      settings.own_availability.emplace(address, *is_on);
    }
  });
  return settings;
}

std::optional<Groups> read_groups(Json groups) {
  if (!groups.is_array()) {
    return std::nullopt;
  }
  Groups by_name;
  std::string buffer;
  groups.for_each_element([&](Json group) {
    std::vector<std::string> addresses;
    group["members"].for_each_element([&](Json member) {
      if (const std::optional<std::string_view> address = member["ieee_address"].text()) {
        addresses.emplace_back(*address);
      }
    });
    for (const Json key : group.pick("friendly_name", "id")) {
      if (const std::optional<std::string_view> name = key.as_name(buffer)) {
        by_name.emplace(*name, addresses);
      }
    }
  });
  return by_name;
}

std::string to_json(const Groups& groups) {
  std::string text;
  JsonWriter json(text);
  json.begin_array();
  for (const auto& [name, addresses] : groups) {
    json.begin_object();
    json.member("id", name);
    json.begin_array("members");
    for (const std::string& address : addresses) {
      json.begin_object();
      json.member("ieee_address", address);
      json.end_object();
    }
    json.end_array();
    json.end_object();
  }
  json.end_array();
  return text;
}

}  // namespace edgestate::decode::zigbee
