#include <algorithm>

#include "gateway/decode/presets.hpp"
#include "gateway/decode/timestamp.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {
namespace {

/// [shellies/]<name>/<rest>. The first generation is always under the base; later ones may be.
class ShellyDecoder : public Decoder {
 public:
  Verdict decode(Decoding& message) override {
    const Levels levels = message.levels();
    if (has_empty_level(levels)) {
      return empty_level();
    }
    if (levels.size() < 2) {
      return not_state();
    }
    const bool under_base = !message.routing().base.empty();
    const Levels rest = levels.subspan(1);
    const bool is_status = rest.size() == 2 && rest[0] == "status";
    if (is_status && !is_component(rest[1])) {
      return under_base ? not_state() : look_alike();
    }
    const bool is_notification = text_of(rest) == "events/rpc";
    if (!is_notification && is_chatter(rest)) {
      return not_state();
    }

    message.extend_id(levels[0]);
    if (is_notification) {
      return decode_notification(message);
    }
    if (is_status) {
      return decode_status(message, rest[1]);
    }
    if (text_of(rest) == "online") {
      return decode_online(message, under_base);
    }
    return message.submit_value(message.field_name(rest));
  }

 private:
  /// Such as "switch:0" or "wifi".
  static bool is_component(std::string_view level) {
    const std::size_t colon = level.find(':');
    if (colon == std::string_view::npos) {
      return is_one_of(level, "sys", "wifi", "eth", "cloud", "mqtt", "ws", "ble");
    }
    const auto is_type_character = [](char c) {
      return is_lower(c) || is_digit(c) || c == '_';
    };
    return is_lower(level.front()) &&
           std::ranges::all_of(level.substr(0, colon), is_type_character) &&
           is_digits(level.substr(colon + 1));
  }

  static bool is_chatter(Levels rest) {
    return is_one_of(rest[0], "announce", "info", "settings", "rpc", "events", "debug", "error") ||
           std::ranges::count(rest, "command") > 0 || rest.back() == "set";
  }

  static Verdict decode_online(Decoding& message, bool under_base) {
    if (message.payload().empty()) {
      return message.submit({.removes = true});
    }
    const std::string_view word = message.payload().word();
    Availability availability = Availability::unchanged;
    if (spells(word, {"true"})) {
      availability = Availability::online;
    } else if (spells(word, {"false"})) {
      availability = Availability::offline;
    }
    // At the root, other software uses this topic too.
    return message.submit_availability(availability, {.creates = under_base});
  }

  static Verdict decode_status(Decoding& message, std::string_view component) {
    if (message.payload().empty()) {
      return message.submit_value(component);
    }
    const Json status = message.payload().json_unless_damaged();
    if (!status.is_object()) {
      return not_an_object();
    }
    message.fields().add(component, status);
    return message.submit();
  }

  static Verdict decode_notification(Decoding& message) {
    const auto [method, params] = message.payload().json_unless_damaged().pick("method", "params");
    if (!is_one_of(method.text().value_or(""), "NotifyStatus", "NotifyFullStatus") ||
        !params.is_object()) {
      return ignored("the payload is not a NotifyStatus or NotifyFullStatus with params");
    }
    // A device's clock is too often wrong to date a live message.
    if (const std::optional<double> time =
            message.replayed() ? params["ts"].number() : std::nullopt) {
      message.fields().set_time(message.trust(from_unix_seconds(*time)));
    }
    message.fields().add_members(params,
                                 [](std::string_view key, const Json&) { return key != "ts"; });
    return message.submit();
  }
};

}  // namespace

Preset shelly_preset() {
  return {
      .name = "shelly",
      .base = "shellies",
      .filters = {"#"},
      .root_filters = {"+/events/rpc", "+/status/+", "+/online"},
      .defaults = {.ttl = Ttl{std::chrono::hours{25}}, .field_ttl = {{"*", Ttl::while_online()}}},
      .make = make_decoder<ShellyDecoder>};
}

}  // namespace edgestate::decode
