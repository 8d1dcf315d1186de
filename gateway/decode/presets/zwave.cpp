#include "gateway/core/numbers.hpp"
#include "gateway/decode/presets.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {
namespace {

/// Z-Wave JS UI: zwave/<node of one or more levels>/<class>/<endpoint>/<property...>, and /status
class ZwaveDecoder : public Decoder {
 public:
  Verdict decode(Decoding& message) override {
    const Levels levels = message.levels();
    if (has_empty_level(levels)) {
      return empty_level();
    }
    if (levels.back() == "set") {
      return command_to_device();
    }
    const bool is_client = levels[0] == "_CLIENTS";
    if ((is_client && levels.size() == 3 && levels[2] == "status") ||
        text_of(levels) == "driver/status") {
      return decode_bridge(message, is_client ? "zwave/client" : "zwave/driver");
    }
    if (is_client || levels[0] == "_EVENTS" || levels.size() < 2) {
      return not_state();
    }
    for (std::size_t at = 1; at + 2 < levels.size(); ++at) {
      if (starts_value(levels[at], levels[at + 1])) {
        message.extend_id(text_of(levels.first(at)));
        return decode_value(message, message.field_name(levels.subspan(at)));
      }
    }
    if (!is_one_of(levels.back(), "status", "lastActive")) {
      return not_state();
    }
    message.extend_id(text_of(levels.first(levels.size() - 1)));
    return levels.back() == "status" ? decode_status(message) : decode_last_active(message);
  }

 private:
  /// Whether these are a command class and an endpoint, as numbers or as names.
  static bool starts_value(std::string_view first, std::string_view second) {
    constexpr unsigned least_class = 32;
    constexpr std::string_view named = "endpoint_";
    if (second.starts_with(named)) {
      return is_digits(second.substr(named.size()));
    }
    return parse_number<unsigned>(first).value_or(0) >= least_class &&
           parse_number<unsigned>(second).value_or(least_class) < least_class;
  }

  /// The payload is the value alone, or an object that has it.
  static Json value_in(Json payload) { return payload.is_object() ? payload["value"] : payload; }

  static Evidence availability_in(Payload& payload) {
    const Json value = value_in(payload.metadata());
    if (!value.is_bool()) {
      return Evidence::none;
    }
    return value.is_true() ? Evidence::online : Evidence::offline;
  }

  /// The program and its radio driver each have a status, and the nodes need both.
  static Verdict decode_bridge(Decoding& message, std::string_view part) {
    const std::string_view bridge = message.bridge_id("bridge");
    const Evidence word =
        message.payload().empty() ? Evidence::online : availability_in(message.payload());
    if (word == Evidence::none) {
      return message.submit_bridge_availability(bridge, word);
    }
    const std::string_view other = part == "zwave/client" ? "zwave/driver" : "zwave/client";
    const bool is_down = word == Evidence::offline;
    const NoteChange note{part, is_down ? std::optional("down") : std::nullopt, /*durable=*/true};
    const bool both_up = !is_down && message.note_of(bridge, other).empty();
    return message.apply({.device = bridge,
                          .evidence = both_up ? Evidence::online : Evidence::offline,
                          .notes = {&note, 1},
                          .is_bridge = true});
  }

  static Verdict decode_value(Decoding& message, std::string_view field) {
    Observation observation{.evidence = Evidence::relayed_report,
                            .bridge = message.bridge_id("bridge")};
    const Json payload =
        message.payload().empty() ? Json{} : message.payload().json_unless_damaged();
    if (message.payload().empty()) {
      message.fields().set(field, std::nullopt);
      observation.evidence = Evidence::none;
    } else if (!payload.is_object()) {
      message.fields().add_bare(field, payload, message.payload().bytes());
    } else {
      // Even a live one is dated by its own time, as the cache is sent at each start.
      const auto [time, value] = payload.pick("time", "value");
      observation.heard_at = message.trust(time);
      message.fields().set_time(observation.heard_at);
      if (value) {
        message.fields().add(field, value);
      } else {
        message.fields().mark(field);
      }
    }
    return message.submit(observation);
  }

  static Verdict decode_status(Decoding& message) {
    if (message.payload().empty()) {
      return message.submit({.evidence = Evidence::removal});
    }
    // A node that sleeps is "true" as well, and that is repeated at each start.
    const Evidence word = availability_in(message.payload());
    return message.submit_availability(word == Evidence::online ? Evidence::relayed_online : word,
                                       {.creates = true, .bridge = message.bridge_id("bridge")});
  }

  static Verdict decode_last_active(Decoding& message) {
    const std::optional<Moment> heard = message.trust(value_in(message.payload().metadata()));
    if (!heard) {
      return ignored("the payload holds no time that can be used");
    }
    // The note keeps the time for a node whose status a replay has yet to bring.
    const NoteChange note{.key = "zwave/active", .bytes = ""};
    return message.submit(
        {.evidence = Evidence::sign_of_life, .notes = {&note, 1}, .heard_at = heard});
  }
};

}  // namespace

Preset zwave_preset() {
  return {.name = "zwave",
          .base = "zwave",
          .filters = {"#"},
          .defaults = {.ttl = Ttl::learned(std::chrono::hours{25})},
          .make = make_decoder<ZwaveDecoder>};
}

}  // namespace edgestate::decode
