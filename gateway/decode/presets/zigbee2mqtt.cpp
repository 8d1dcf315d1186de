#include <algorithm>
#include <map>
#include <utility>

#include "gateway/decode/presets.hpp"
#include "gateway/decode/presets/zigbee2mqtt/cache_marks.hpp"
#include "gateway/decode/presets/zigbee2mqtt/network.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {
namespace zigbee {
namespace {

/// On a placeholder: replayed state whose name the inventory of this connection may yet list.
constexpr std::string_view early_state_note = "zigbee/early";

Verdict not_in_inventory() {
  return ignored("the inventory lists no device of this name, so it is a group or an endpoint");
}

/// Where `set` or `get` is among the levels, if the topic is a command.
std::optional<std::size_t> command_level(Levels levels) {
  for (std::size_t i = 1; i < levels.size(); ++i) {
    if (is_one_of(levels[i], "set", "get")) {
      return i;
    }
  }
  return std::nullopt;
}

/// A bare word from version 1, or {"state":"online"} from version 2.
Evidence availability_in(Decoding& message) {
  Payload& payload = message.payload();
  if (!payload.word().starts_with('{')) {
    return message.words().of(payload.word());
  }
  return message.words().of(trim(payload.metadata()["state"].text().value_or("")));
}

/// Whether a message's `last_seen` is older than the device's held readings, the same, or newer.
std::strong_ordering compare_last_seen(Decoding& message, Json last_seen, Moment heard) {
  std::optional<BootTime> held;
  bool is_same = false;
  if (const std::optional<DeviceView> device = message.find(message.id())) {
    device->for_each_reading([&](const Reading& reading) {
      // The same date can land a millisecond apart on the boot clock, so the value decides first.
      is_same = is_same || (reading.name == "last_seen" && last_seen.scalar() == reading.value);
      if (reading.stamp.measured.is_known()) {
        held = std::max(held, std::optional(reading.stamp.measured.boot_time()));
      }
    });
  }
  if (is_same) {
    return std::strong_ordering::equal;
  }
  return held ? heard.since_epoch().count() <=> held->time_since_epoch().count()
              : std::strong_ordering::greater;
}

/// zigbee2mqtt/<name of one or more levels>[/availability], and zigbee2mqtt/bridge/<subject>
class Zigbee2MqttDecoder : public Decoder {
 public:
  Verdict decode(Decoding& message) override {
    const Levels levels = message.levels();
    if (has_empty_level(levels)) {
      return empty_level();
    }
    network_.recall(message);
    if (levels[0] == "bridge") {
      return decode_bridge(message, text_of(levels));
    }
    if (const std::optional<std::size_t> at = command_level(levels)) {
      if (levels[*at] == "set" && !message.replayed()) {
        mark_group(text_of(levels.first(*at)), message.arrived());
      }
      return command_to_device();
    }

    const bool is_availability = levels.size() > 1 && levels.back() == "availability";
    const std::string_view name = text_of(levels.first(levels.size() - (is_availability ? 1 : 0)));
    message.extend_id(name);
    if (message.payload().empty()) {
      return decode_empty(message, name, is_availability);
    }
    if (!is_availability) {
      return decode_state(message, name);
    }
    const Evidence word = availability_in(message);
    if (word == Evidence::none) {
      return message.submit_availability(word);
    }
    marks_.extend(message.arrived());
    return network_.take_availability(message, name, word);
  }

  std::string advice() const override {
    const std::optional<BridgeSettings>& settings = network_.settings();
    std::string advice;
    if (settings && !settings->has_availability("")) {
      advice =
          "Turn on availability in Zigbee2MQTT. It then pings mains devices, so that a dead bulb "
          "can be told from an idle one, in about ten minutes.";
    }
    if (settings && !network_.has_inventory()) {
      advice += advice.empty() ? "" : " ";
      advice +=
          "No list of devices has come from Zigbee2MQTT. Past about 1,500 devices, raise "
          "mqtt.max_packet_size.";
    }
    if (settings ? !settings->last_seen : saw_state_ && !saw_last_seen_) {
      advice += advice.empty() ? "" : " ";
      advice +=
          "Set advanced.last_seen to ISO_8601 in Zigbee2MQTT. Each reading then has its true age, "
          "even one that the bridge sends again from its cache.";
    }
    return advice;
  }

  std::optional<CommandTopic> command_topic(Levels name) const override {
    if (name[0] == "bridge" || command_level(name)) {
      return std::nullopt;
    }
    return CommandTopic{.topic = std::string(text_of(name)) + "/set"};
  }

 private:
  Verdict decode_bridge(Decoding& message, std::string_view topic) {
    Payload& payload = message.payload();
    if (topic == "bridge/state") {
      const Evidence word = availability_in(message);
      if (word == Evidence::online && !message.replayed()) {
        marks_.mark_all(message.arrived());
      }
      return message.submit_bridge_availability(message.bridge_id("bridge"),
                                                payload.empty() ? Evidence::online : word);
    }
    if (!is_one_of(topic, "bridge/devices", "bridge/info", "bridge/groups", "bridge/health")) {
      return ignored("the topic is the bridge's own");
    }
    if (payload.empty()) {
      return empty_payload();
    }
    const Json json = payload.inventory();
    if (topic == "bridge/devices") {
      return decode_inventory(message, json);
    }
    if (topic == "bridge/health") {
      return decode_health(message, json["devices"]);
    }
    if (topic == "bridge/groups") {
      std::optional<Groups> groups = read_groups(json);
      return groups ? network_.take_groups(message, std::move(*groups))
                    : ignored("the payload is not an array of groups");
    }
    std::optional<BridgeSettings> settings = read_settings(json["config"]);
    return settings ? network_.take_settings(message, std::move(*settings))
                    : ignored("the payload has no config");
  }

  Verdict decode_inventory(Decoding& message, Json json) {
    const std::optional<std::vector<InventoryEntry>> entries = read_inventory(json);
    if (!entries) {
      throw Rejection(
          "the inventory is not an array of devices, each with its own name and address");
    }
    std::vector<std::string> renamed;
    const Verdict verdict = network_.take_inventory(message, *entries, renamed);
    inventory_after_outages_ = message.environment().outages;
    if (message.replayed()) {
      apply_early_states(message, *entries);
      return verdict;
    }
    marks_.extend(message.arrived());
    for (const std::string& name : renamed) {
      marks_.mark(name, Evidence::cached_copy, message.arrived());
    }
    return verdict;
  }

  void apply_early_states(Decoding& message, const std::vector<InventoryEntry>& entries) {
    for (const InventoryEntry& entry : entries) {
      const std::string state = message.note_of(message.id_of(entry.name), early_state_note);
      if (state.empty() || network_.find(entry.name) == nullptr) {
        continue;
      }
      message.begin_another({.payload = state, .replayed = true, .arrived = message.arrived()});
      message.extend_id(entry.name);
      const NoteChange used{.key = early_state_note};
      message.submit({.evidence = Evidence::none, .notes = {&used, 1}});
      try {
        decode_state(message, entry.name);
      } catch (const Rejection&) {
        // One device's damaged state is no fault of the inventory.
        continue;
      }
    }
  }

  /// A count that has risen since the health message before shows that the device was heard since.
  Verdict decode_health(Decoding& message, Json devices) {
    if (message.replayed() || !devices.is_object()) {
      return ignored("only a live health message with counts of devices shows anything");
    }
    const std::optional<BootTime> earlier = std::exchange(health_at_, message.arrived());
    const bool resets = network_.settings() && network_.settings()->health_resets;
    std::map<std::string, double, std::less<>> counts;
    devices.for_each_member([&](std::string_view address, Json health) {
      const std::string_view name = network_.name_of(address);
      if (name.empty()) {
        return;
      }
      const double count = health["messages"].number().value_or(0);
      counts.emplace(address, count);
      const auto before = health_counts_.find(address);
      if (earlier && count > (resets || before == health_counts_.end() ? 0 : before->second)) {
        message.apply({.device = message.id_of(name),
                       .evidence = Evidence::sign_of_life,
                       .heard_at = Moment::known(*earlier)});
      }
    });
    health_counts_ = std::move(counts);
    return {};
  }

  /// After a command to a group, the bridge publishes a new state for each member without hearing
  /// from it.
  void mark_group(std::string_view name, BootTime now) {
    const auto group = network_.groups().find(name);
    if (group == network_.groups().end()) {
      return;
    }
    for (const std::string& address : group->second) {
      marks_.mark(network_.name_of(address), Evidence::guess, now);
    }
  }

  Verdict decode_empty(Decoding& message, std::string_view name, bool is_availability) {
    Member* member = network_.find(name);
    if (member == nullptr || (member->has_left && !is_availability)) {
      return message.submit({.evidence = Evidence::removal});
    }
    member->was_cleared = member->was_cleared || !is_availability;
    return ignored("the device is in the inventory, and the next one says whether it has gone");
  }

  Verdict decode_state(Decoding& message, std::string_view name) {
    const Member* member = network_.find(name);
    if (network_.has_inventory() && (member == nullptr || member->has_left)) {
      if (message.replayed() && inventory_after_outages_ != message.environment().outages) {
        const NoteChange note{.key = early_state_note, .bytes = message.payload().bytes()};
        message.submit({.evidence = Evidence::none, .notes = {&note, 1}});
      }
      return not_in_inventory();
    }
    const Json state = message.payload().json_unless_damaged();
    if (!state.is_object()) {
      return not_an_object();
    }
    Json last_seen;
    message.fields().add_members(state, [&last_seen](std::string_view key, const Json& value) {
      if (key == "last_seen") {
        last_seen = value;
      }
      return true;
    });
    saw_state_ = true;
    saw_last_seen_ = saw_last_seen_ || last_seen;

    // Even a message that `CacheMarks` lets pass may come from the cache, so none ends `offline`.
    Observation observation{
        .evidence = Evidence::relayed_report,
        .heard_at = message.trust(last_seen),
        .traits = member != nullptr ? std::optional(member->traits) : std::nullopt,
        .bridge = message.bridge_id("bridge")};
    if (const auto mark = message.replayed() ? std::nullopt : marks_.take(message, name)) {
      const auto order = observation.heard_at
                             ? compare_last_seen(message, last_seen, *observation.heard_at)
                             : std::strong_ordering::equal;
      if (std::is_lt(order)) {
        return ignored("the bridge sent it from a cache that is older than what is held");
      }
      if (std::is_eq(order)) {
        observation.evidence = *mark;
        observation.heard_at.reset();
        observation.creates = true;
      } else if (observation.heard_at->boot_time() < message.arrived() - std::chrono::hours{1}) {
        // An old cached state is taken as a replay, so that it is not blamed on a clock that is
        // behind.
        observation.replayed = true;
      }
    }
    message.fields().date_all(observation.heard_at);
    return message.submit(observation);
  }

  Network network_;
  CacheMarks marks_;
  /// The count of outages when an inventory last came.
  std::optional<std::uint64_t> inventory_after_outages_;
  /// The last live health message, and its counts by address.
  std::optional<BootTime> health_at_;
  std::map<std::string, double, std::less<>> health_counts_;
  bool saw_state_ = false;
  bool saw_last_seen_ = false;
};

}  // namespace
}  // namespace zigbee

Preset zigbee2mqtt_preset() {
  return {.name = "zigbee2mqtt",
          .base = "zigbee2mqtt",
          .filters = {"#"},
          .defaults = {.ttl = Ttl::learned(std::chrono::hours{25})},
          .make = make_decoder<zigbee::Zigbee2MqttDecoder>};
}

}  // namespace edgestate::decode
