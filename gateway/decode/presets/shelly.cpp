#include <algorithm>

#include "gateway/decode/presets.hpp"
#include "gateway/decode/presets/shelly/names.hpp"
#include "gateway/decode/timestamp.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {
namespace {

/// [shellies/]<name of one or more levels>/<rest>. The first generation is always under the base;
/// later ones may be.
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
    const Levels name = levels.first(under_base ? name_length(message) : 1);
    const Levels rest = levels.subspan(name.size());
    const bool is_status = rest.size() == 2 && rest[0] == "status";
    if (is_status && !is_component(rest[1])) {
      return under_base ? not_state() : look_alike();
    }
    const bool is_notification = text_of(rest) == "events/rpc";
    if (!is_notification && is_chatter(rest)) {
      return not_state();
    }

    message.extend_id(text_of(name));
    const Verdict verdict = decode_for_device(message, name, rest, is_notification, is_status);
    if (asks_ && verdict.applied()) {
      ask_after_gap(message, text_of(name));
    }
    return verdict;
  }

 private:
  static constexpr std::string_view asked_note = "shelly/asked";

  static std::size_t name_length(Decoding& message) {
    const Levels levels = message.levels();
    if (levels.back() == "online") {
      return levels.size() - 1;
    }
    const Levels last = levels.last(2);
    const bool ends_name =
        text_of(last) == "events/rpc" || (last[0] == "status" && is_component(last[1]));
    return ends_name && levels.size() > 2 ? levels.size() - 2
                                          : shelly::known_name_length(message, levels);
  }

  static Verdict decode_for_device(Decoding& message, Levels name, Levels rest,
                                   bool is_notification, bool is_status) {
    if (is_notification) {
      return decode_notification(message);
    }
    if (is_status) {
      return decode_status(message, rest[1]);
    }
    if (text_of(rest) == "online") {
      return decode_online(message, name);
    }
    return decode_value(message, rest);
  }

  /// A first-generation value. An add-on sends 999 for a probe that it cannot read.
  static Verdict decode_value(Decoding& message, Levels rest) {
    const std::string_view field = message.field_name(rest);
    const bool is_probe =
        rest[0].starts_with("ext_temperature") || rest[0].starts_with("ext_humidit");
    if (!is_probe || message.payload().empty()) {
      return message.submit_value(field);
    }
    message.add_payload(field);
    Fields& fields = message.fields();
    std::erase_if(fields.changes(), [&fields](const FieldChange& change) {
      const bool failed = change.value == Value{std::int64_t{999}} || change.value == Value{999.0};
      if (failed) {
        fields.mark(change.name);
      }
      return failed;
    });
    return message.submit();
  }

  /// Some keys are sent only while they apply. Deletes those that a whole status lacks. It is the
  /// status of one `component`, or without one, of the device.
  static void end_passing_keys(Decoding& message, std::string_view component, Json status) {
    const std::optional<DeviceView> device = message.find(message.id());
    if (!device) {
      return;
    }
    device->for_each_reading([&](const Reading& reading) {
      const std::string_view owner = reading.name.substr(0, reading.name.find('.'));
      if (owner == reading.name || (!component.empty() && owner != component)) {
        return;
      }
      const std::string_view key = reading.name.substr(owner.size() + 1);
      const bool is_passing = is_one_of(key, "errors", "target_pos") || key.starts_with("move_") ||
                              key.starts_with("timer_");
      if (is_passing && !(component.empty() ? status[owner] : status).at_flattened(key)) {
        message.fields().set(message.fields().keep(reading.name), std::nullopt);
      }
    });
  }

  /// Asks a device for its whole state once on each connection. Its retained `online` sets this
  /// off.
  static void ask_after_gap(Decoding& message, std::string_view name) {
    const std::string_view base = message.routing().base;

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
      // For the first generation. Later ones do not take this command.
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
    // Looked for at every level, as the name's length may not be known yet. `error` counts only as
    // the first, since `sensor/error` is a value.
    const auto is_chatter_level = [](std::string_view level) {
      return is_one_of(level, "announce", "info", "settings", "rpc", "events", "debug", "command");
    };
    return std::ranges::any_of(rest, is_chatter_level) || rest[0] == "error" ||
           rest.back() == "set";
  }

  static Verdict decode_online(Decoding& message, Levels name) {
    if (message.payload().empty()) {
      return message.submit({.evidence = Evidence::removal});
    }
    const std::string_view word = message.payload().word();
    const Evidence availability = message.words().of(word, availability_of_flag(word));
    // At the root, other software uses this topic too.
    if (message.routing().base.empty()) {
      return message.submit_availability(availability);
    }
    const Observation observation{.notes = {&shelly::named_note, 1}, .creates = true};
    if (name.size() == 1) {
      return message.submit_availability(availability, observation);
    }
    // Even a device that the lists leave out is remembered, or its values would go to a shorter
    // name.
    const Verdict verdict = message.submit_hub_availability(availability, observation);
    if (availability != Evidence::none && !verdict.rejected()) {
      shelly::adopt_early_values(message, name);
    }
    return verdict;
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
    end_passing_keys(message, component, status);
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
    if (method.text() != "NotifyStatus") {
      message.fields().set_time(sent);
      end_passing_keys(message, "", params);
    }
    message.fields().add_members(params, [&](std::string_view key, const Json& status) {
      message.fields().set_time(time_of(message, key, status, sent));
      return key != "ts";
    });
    return message.submit();
  }

  bool asks_;
};

/// Later generations first, then the first, whose `sensor.temperature` may be in °C or °F and so
/// has no unit here.
std::vector<FieldUnit> shelly_units() {
  return {{"*.apower", "W"},
          {"*act_power", "W"},
          {"*aprt_power", "VA"},
          {"*voltage", "V"},
          {"*current", "A"},
          {"*freq", "Hz"},
          {"*aenergy.total", "Wh"},
          {"*act_energy", "Wh"},
          {"*.tC", "°C"},
          {"*.tF", "°F"},
          {"*.rh", "%"},
          {"*.lux", "lx"},
          {"*.battery.percent", "%"},
          {"*.battery.V", "V"},
          {"*.current_pos", "%"},
          {"wifi.rssi", "dBm"},
          {"sys.uptime", "s"},
          {"*.power", "W"},
          {"emeter.*.total", "Wh"},
          {"relay.*.energy", "Wmin"},
          {"sensor.humidity", "%"},
          {"sensor.battery", "%"},
          {"temperature", "°C"},
          {"temperature_f", "°F"},
          {"ext_temperature.*", "°C"},
          {"ext_temperature_f.*", "°F"},
          {"ext_humidity.*", "%"}};
}

}  // namespace

Preset shelly_preset() {
  return {.name = "shelly",
          .base = "shellies",
          .filters = {"#"},
          .root_filters = {"+/events/rpc", "+/status/+", "+/online"},
          .defaults = {.ttl = Ttl::learned(std::chrono::hours{25}),
                       .field_ttl = {{"*", Ttl::while_online()},
                                     {"bthomedevice:*", Ttl{std::chrono::hours{25}}},
                                     {"bthomesensor:*", Ttl{std::chrono::hours{25}}}},
                       .units = shelly_units()},
          .make = make_decoder<ShellyDecoder>};
}

}  // namespace edgestate::decode
