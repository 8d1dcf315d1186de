#include <algorithm>

#include "gateway/decode/presets.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {
namespace {

/// zigbee2mqtt/<name of one or more levels>[/availability]
class Zigbee2MqttDecoder : public Decoder {
 public:
  Verdict decode(Decoding& message) override {
    const Levels levels = message.levels();
    Payload& payload = message.payload();
    if (has_empty_level(levels)) {
      return empty_level();
    }
    if (levels[0] == "bridge") {
      if (text_of(levels) != "bridge/state") {
        return ignored("the topic is the bridge's own");
      }
      return message.submit_bridge_availability(
          message.bridge_id("bridge"),
          payload.empty() ? Availability::online : availability_in(payload));
    }
    if (is_command(levels)) {
      return command_to_device();
    }

    const bool is_availability = levels.size() > 1 && levels.back() == "availability";
    message.extend_id(text_of(levels.first(levels.size() - (is_availability ? 1 : 0))));
    if (payload.empty()) {
      return message.submit({.removes = true});
    }
    if (!is_availability) {
      return decode_state(message);
    }
    // The bridge repeats "online" at each start, whether or not it has heard from the device.
    return message.submit_availability(
        availability_in(payload),
        {.creates = true, .hearing = Hearing::first_only, .bridge = message.bridge_id("bridge")});
  }

  std::string advice() const override {
    if (!saw_state_ || saw_last_seen_) {
      return {};
    }
    return "Set advanced.last_seen to ISO_8601 in Zigbee2MQTT. Without it, the state that the "
           "bridge resends for a dead device looks new.";
  }

  std::optional<CommandTopic> command_topic(Levels name) const override {
    if (name[0] == "bridge" || is_command(name)) {
      return std::nullopt;
    }
    return CommandTopic{.topic = std::string(text_of(name)) + "/set"};
  }

 private:
  static bool is_command(Levels levels) {
    return std::ranges::any_of(
        levels.subspan(1), [](std::string_view level) { return is_one_of(level, "set", "get"); });
  }

  /// A bare word from version 1, or {"state":"online"} from version 2.
  static Availability availability_in(Payload& payload) {
    if (!payload.word().starts_with('{')) {
      return availability_of(payload.word());
    }
    return availability_of(trim(payload.metadata()["state"].text().value_or("")));
  }

  Verdict decode_state(Decoding& message) {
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

    // State may come from the bridge's cache, so it does not show that the device is back.
    Update update{.reading_ends_offline = false, .bridge = message.bridge_id("bridge")};
    if (const std::optional<Moment> heard = message.trust(last_seen)) {
      message.fields().date_all(heard);
      update.hearing = Hearing::reported;
      update.heard_at = *heard;
    }
    return message.submit(update);
  }

  bool saw_state_ = false;
  bool saw_last_seen_ = false;
};

}  // namespace

Preset zigbee2mqtt_preset() {
  return {.name = "zigbee2mqtt",
          .base = "zigbee2mqtt",
          .filters = {"#"},
          .defaults = {.ttl = Ttl{std::chrono::hours{25}}},
          .make = make_decoder<Zigbee2MqttDecoder>};
}

}  // namespace edgestate::decode
