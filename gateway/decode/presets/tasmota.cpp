#include "gateway/decode/presets.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {
namespace {

/// Zigbee sensors on batteries report about hourly.
constexpr Ttl zigbee_ttl = Ttl::learned(std::chrono::hours{25});

/// {tele,stat}/<name of one or more levels>/<leaf>, or <name>/{tele,stat}/<leaf>
class TasmotaDecoder : public Decoder {
 public:
  Verdict decode(Decoding& message) override {
    const Levels levels = message.levels();
    if (has_empty_level(levels)) {
      return empty_level();
    }
    if (levels[0] == "cmnd") {
      return command_to_device();
    }
    if (levels.size() < 3) {
      return not_state();
    }
    const bool prefix_first = is_one_of(levels[0], "tele", "stat");
    const std::string_view name =
        prefix_first ? text_of(levels.subspan(1, levels.size() - 2)) : levels[0];
    return levels[prefix_first ? 0 : 1] == "tele" ? decode_tele(message, name, levels.back())
                                                  : decode_stat(message, name, levels.back());
  }

 private:
  static std::string_view without_number(std::string_view key) {
    while (!key.empty() && is_digit(key.back())) {
      key.remove_suffix(1);
    }
    return key;
  }

  /// RESULT also carries the reply to every command.
  static bool is_state_in_result(std::string_view key) {
    return is_one_of(without_number(key), "POWER", "Dimmer", "Channel", "Shutter") ||
           is_one_of(key, "Color", "HSBColor", "White", "CT", "FanSpeed");
  }

  /// A device's clock is too often wrong to date a live message.
  static void date_replay(Decoding& message, Json object) {
    if (message.replayed()) {
      message.fields().set_time(message.trust_date_time(object["Time"]));
    }
  }

  static Verdict decode_tele(Decoding& message, std::string_view name, std::string_view leaf) {
    if (!is_one_of(leaf, "SENSOR", "STATE", "LWT", "DEEPSLEEP")) {
      return not_state();
    }
    message.extend_id(name);
    if (leaf == "DEEPSLEEP") {
      return decode_sleep_notice(message);
    }
    Payload& payload = message.payload();
    if (payload.empty()) {
      return message.submit({.evidence = Evidence::removal});
    }
    if (leaf == "LWT") {
      return decode_last_will(message);
    }
    return submit_telemetry(message, name, payload.json_unless_damaged(), leaf == "SENSOR");
  }

  /// The device's timeout becomes the length of its sleep, with some slack.
  static Verdict decode_sleep_notice(Decoding& message) {
    using std::chrono::seconds;
    if (message.replayed()) {
      return ignored("a retained notice of sleep does not say when that sleep began");
    }
    // Both are on the device's own clock, so only their difference counts.
    const auto [now, wakeup] =
        message.payload().metadata()["DeepSleep"].pick("DeepSleep", "Wakeup");
    const std::chrono::duration<double> length{wakeup.number().value_or(0) -
                                               now.number().value_or(0)};
    if (!now.is_number() || length <= seconds::zero() || length > std::chrono::years{1}) {
      return ignored("the notice of sleep does not say when the device wakes");
    }
    // Its timer drifts by some per cent, and it needs time to reconnect.
    const Duration overdue = std::chrono::ceil<seconds>(length * 1.1) + seconds{30};
    const std::optional<DeviceView> device = message.find(message.id());
    Traits traits = device ? device->facts().traits : Traits{};
    traits.ttl = Ttl{overdue};
    return message.submit({.evidence = Evidence::asleep, .creates = true, .traits = traits});
  }

  static Verdict decode_last_will(Decoding& message) {
    const Evidence word = message.words().of(message.payload().word());
    Observation observation{.creates = true};
    if (const std::optional<DeviceView> device = message.find(message.id())) {
      const DeviceFacts facts = device->facts();
      if (word == Evidence::offline && facts.asleep &&
          device->presence().reason != Reason::timeout) {
        return ignored("the device has said that it sleeps, and is not yet overdue");
      }
      // It has connected twice with no sleep between, so it has stopped sleeping.
      if (word == Evidence::online && !facts.asleep && !message.replayed()) {
        observation.traits = facts.traits;
        observation.traits->ttl = {};
      }
    }
    return message.submit_hub_availability(word, observation);
  }

  static Verdict decode_stat(Decoding& message, std::string_view name, std::string_view leaf) {
    const bool is_sensor = is_one_of(leaf, "STATUS8", "STATUS10");
    const bool is_power = without_number(leaf) == "POWER";
    const bool is_switch = without_number(leaf) == "SWITCH";
    if (!is_sensor && !is_power && !is_switch && !is_one_of(leaf, "STATUS11", "RESULT")) {
      return not_state();
    }
    message.extend_id(name);
    Payload& payload = message.payload();
    if (payload.empty()) {
      return empty_payload();
    }
    const Json json = payload.json_unless_damaged();
    if (is_sensor || leaf == "STATUS11") {
      return submit_telemetry(message, name, json[is_sensor ? "StatusSNS" : "StatusSTS"],
                              is_sensor);
    }
    if (is_power && !json.is_object()) {
      message.fields().add_bare(leaf, json, payload.bytes());
      return message.submit();
    }
    return submit_result(message, json);
  }

  /// The user can choose the units of temperature and pressure, and the message then names them.
  static void note_chosen_units(Decoding& message, Json object) {
    const auto [temperature, pressure] = object.pick("TempUnit", "PressureUnit");
    const bool is_usual = temperature.text() != "F" && pressure.text().value_or("hPa") == "hPa";
    if ((!temperature && !pressure) ||
        (is_usual && message.note_of(message.id(), Description::own_note).empty())) {
      return;
    }
    for (const FieldChange& change : message.fields().changes()) {
      const std::string name(change.name);
      if (temperature.text() && (name.ends_with(".Temperature") || name.ends_with(".DewPoint"))) {
        message.description().units[name] = temperature.text() == "F" ? "°F" : "°C";
      } else if (pressure.text() && name.ends_with("Pressure")) {
        message.description().units[name] = *pressure.text();
      }
    }
  }

  static Verdict submit_telemetry(Decoding& message, std::string_view name, Json object,
                                  bool is_sensor) {
    if (!object.is_object()) {
      return not_an_object();
    }
    date_replay(message, object);
    message.fields().add_members(object);
    if (is_sensor) {
      note_chosen_units(message, object);
    }
    Observation observation;
    // With SetOption89, a Zigbee bridge gives each of its sensors a level below its own.
    const std::size_t slash = name.rfind('/');
    if (is_sensor && slash != std::string_view::npos && object["ZbReceived"]) {
      observation.bridge = message.id_of(name.substr(0, slash));
      observation.traits = {.ttl = zigbee_ttl};
    }
    return message.submit(observation);
  }

  static Verdict submit_result(Decoding& message, Json result) {
    date_replay(message, result);
    bool has_state = false;
    message.fields().add_members(result, [&has_state](std::string_view key, const Json&) {
      const bool is_state = is_state_in_result(key);
      has_state = has_state || is_state;
      return is_state;
    });
    result.for_each_member([&](std::string_view key, const Json& value) {
      // TOGGLE and HOLD are actions too, but no state.
      const std::string_view action = value["Action"].text().value_or("");
      if (without_number(key) == "Switch" && is_one_of(action, "ON", "OFF")) {
        message.fields().set(key, action);
        has_state = true;
      }
    });
    return has_state ? message.submit() : ignored("the payload is a reply to a command");
  }
};

/// The units of temperature and pressure are defaults, until a message names others.
std::vector<FieldUnit> tasmota_units() {
  return {{"*.Temperature", "°C"},
          {"*.DewPoint", "°C"},
          {"*.Pressure", "hPa"},
          {"*.SeaPressure", "hPa"},
          {"*.Humidity", "%"},
          {"*.Illuminance", "lx"},
          {"*.CarbonDioxide", "ppm"},
          {"*.BatteryPercentage", "%"},
          {"ENERGY.Power", "W"},
          {"ENERGY.ApparentPower", "VA"},
          {"ENERGY.ReactivePower", "var"},
          {"ENERGY.Voltage", "V"},
          {"ENERGY.Current", "A"},
          {"ENERGY.Frequency", "Hz"},
          {"ENERGY.Total", "kWh"},
          {"ENERGY.Yesterday", "kWh"},
          {"Wifi.RSSI", "%"},
          {"Wifi.Signal", "dBm"},
          {"UptimeSec", "s"}};
}

}  // namespace

Preset tasmota_preset() {
  return {.name = "tasmota",
          .filters = {"tele/#", "stat/#", "+/tele/+", "+/stat/+"},
          .chatter = {"cmnd/#", "+/cmnd/+", "tasmota/discovery/#"},
          .defaults = {.ttl = Ttl::learned(std::chrono::minutes{15}),
                       .field_ttl = {{"ZbReceived.*", zigbee_ttl}},
                       .units = tasmota_units()},
          .make = make_decoder<TasmotaDecoder>};
}

}  // namespace edgestate::decode
