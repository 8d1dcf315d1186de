#include <algorithm>

#include "gateway/decode/presets.hpp"
#include "gateway/decode/timestamp.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {
namespace {

/// [shellies/]<name>/<rest>. The first generation is always under the base; later ones may be.
class ShellyDecoder : public Decoder {
 public:
  explicit ShellyDecoder(const SourceConfig& config) : asks_(config.request_state) {}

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
    const Verdict verdict = decode_for_device(message, rest, is_notification, is_status);
    if (asks_ && verdict.applied()) {
      ask_after_gap(message);
    }
    return verdict;
  }

 private:
  static constexpr std::string_view asked_note = "shelly/asked";

  static Verdict decode_for_device(Decoding& message, Levels rest, bool is_notification,
                                   bool is_status) {
    if (is_notification) {
      return decode_notification(message);
    }
    if (is_status) {
      return decode_status(message, rest[1]);
    }
    if (text_of(rest) == "online") {
      return decode_online(message, !message.routing().base.empty());
    }
    return message.submit_value(message.field_name(rest));
  }

  /// Asks for the whole state once on each connection. The retained `online` brings each device
  /// here.
  static void ask_after_gap(Decoding& message) {
    const std::string_view base = message.routing().base;
    const std::string_view name = message.levels()[0];
    const std::optional<DeviceView> device = message.find(message.id());
    // At the root, other software has an `online` topic too.
    const bool is_shelly = device && (!device->facts().placeholder || name.starts_with("shelly"));
    const std::string outages = std::to_string(message.environment().outages);
    if (!is_shelly || device->facts().offline != OfflineMark::none ||
        device->note(asked_note) == outages) {
      return;
    }
    const NoteChange note{.key = asked_note, .bytes = outages};
    if (!message.apply({.device = message.id(), .evidence = Evidence::none, .notes = {&note, 1}})
             .applied()) {
      return;
    }
    // The reply goes to "<src>/rpc", so this source puts it among the device's notifications.
    const std::string prefix = std::string(base) + std::string(name);
    std::string request = R"({"id":1,"method":"Shelly.GetStatus","src":)";
    append_json_string(request, prefix + "/events");
    Effects& effects = message.environment().effects;
    effects.publish({.topic = prefix + "/rpc", .payload = request + '}'});
    if (!base.empty()) {
      // The first generation. A later one takes no such command.
      effects.publish({.topic = prefix + "/command", .payload = "update"});
    }
  }

  /// Bluetooth sensors that the Shelly only relays have times of their own.
  static std::optional<Moment> time_of(Decoding& message, std::string_view component, Json status,
                                       std::optional<Moment> otherwise) {
    if (!component.starts_with("bthomedevice:") && !component.starts_with("bthomesensor:")) {
      return otherwise;
    }
    const Json time = status["last_updated_ts"];
    if (!time) {
      return otherwise;
    }
    const std::optional<Moment> heard = message.trust(from_unix_seconds(time.number().value_or(0)));
    return heard.value_or(Moment::unknown(message.arrived()));
  }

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
      return message.submit({.evidence = Evidence::removal});
    }
    const std::string_view word = message.payload().word();
    Evidence availability = Evidence::none;
    if (spells(word, {"true"})) {
      availability = Evidence::online;
    } else if (spells(word, {"false"})) {
      availability = Evidence::offline;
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
    message.fields().set_time(time_of(message, component, status, std::nullopt));
    message.fields().add(component, status);
    return message.submit();
  }

  static Verdict decode_notification(Decoding& message) {
    const auto [method, notified, result] =
        message.payload().json_unless_damaged().pick("method", "params", "result");
    const bool is_notification =
        is_one_of(method.text().value_or(""), "NotifyStatus", "NotifyFullStatus");
    const bool is_reply_to_get_status = !method && result["sys"].is_object();
    const Json params = is_reply_to_get_status ? result : notified;
    if ((!is_notification && !is_reply_to_get_status) || !params.is_object()) {
      return ignored("the payload is not a NotifyStatus or NotifyFullStatus with params");
    }
    // A device's clock is too often wrong to date a live message.
    std::optional<Moment> sent;
    if (const std::optional<double> time =
            message.replayed() ? params["ts"].number() : std::nullopt) {
      sent = message.trust(from_unix_seconds(*time));
    }
    message.fields().add_members(params, [&](std::string_view key, const Json& status) {
      message.fields().set_time(time_of(message, key, status, sent));
      return key != "ts";
    });
    return message.submit();
  }

  bool asks_;
};

}  // namespace

Preset shelly_preset() {
  return {.name = "shelly",
          .base = "shellies",
          .filters = {"#"},
          .root_filters = {"+/events/rpc", "+/status/+", "+/online"},
          .defaults = {.ttl = Ttl::learned(std::chrono::hours{25}),
                       .field_ttl = {{"*", Ttl::while_online()},
                                     {"bthomedevice:*", Ttl{std::chrono::hours{25}}},
                                     {"bthomesensor:*", Ttl{std::chrono::hours{25}}}}},
          .make = make_decoder<ShellyDecoder>};
}

}  // namespace edgestate::decode
