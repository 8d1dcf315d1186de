#pragma once

// What Zigbee2MQTT says of its network, read into plain structs.

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gateway/decode/json.hpp"
#include "storage/live/description.hpp"

namespace edgestate::decode::zigbee {

/// What a device's entry in the inventory says of when it should be heard.
struct Habits {
  /// The shortest time in which it is configured to report something; zero if there is none.
  std::chrono::seconds period{};
  bool on_battery = false;
  /// It listens all the time, so the bridge pings it if its availability is on.
  bool is_awake = false;
};

struct InventoryEntry {
  enum class Standing : std::uint8_t { listed, disabled, being_interviewed };

  std::string address;
  std::string name;
  Standing standing = Standing::listed;
  Habits habits;
  /// As `Description::pack` gives it.
  std::string description;
};

/// From `bridge/devices`, without the coordinator. None if it is damaged or empty.
std::optional<std::vector<InventoryEntry>> read_inventory(Json devices);

struct BridgeSettings {
  bool has_availability(std::string_view address) const;
  /// As a `config` that `read_settings` reads back.
  std::string to_json() const;

  bool availability = false;
  /// What `device_options` says, and then by address what each device's own options say.
  std::optional<bool> usual_availability;
  std::map<std::string, bool, std::less<>> own_availability;
  bool last_seen = false;
  /// Each `bridge/health` counts from zero.
  bool health_resets = false;
};

/// From the `config` of `bridge/info`. None if that is not an object.
std::optional<BridgeSettings> read_settings(Json config);

/// The addresses of each group's members, once for each endpoint, by the group's name and number.
using Groups = std::map<std::string, std::vector<std::string>, std::less<>>;

/// From `bridge/groups`. None if it is not an array.
std::optional<Groups> read_groups(Json groups);
/// As an array that `read_groups` reads back.
std::string to_json(const Groups& groups);

}  // namespace edgestate::decode::zigbee
