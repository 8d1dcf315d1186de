#include "gateway/decode/presets.hpp"
#include "gateway/decode/timestamp.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {
namespace {

/// rtl_433/<receiver>/{events,availability}, or events on rtl_433/<model>[/<channel>]/<id>.
/// A device is <model>[/<channel>][/<id>].
class Rtl433Decoder : public Decoder {
 public:
  explicit Rtl433Decoder(const SourceConfig& config) : tyre_sensors_(config.tyre_sensors) {}

  Verdict decode(Decoding& message) override {
    const Levels levels = message.levels();
    if (is_one_of(levels[1], "states", "devices")) {
      return not_state();
    }
    const std::string_view subject = text_of(levels.subspan(1));
    const bool names_receiver = subject == "events";
    const std::string_view receiver = message.bridge_id(levels[0]);
    if (subject == "availability") {
      return message.submit_bridge_availability(receiver,
                                                message.words().of(message.payload().word()));
    }

    const Json event = message.payload().json_unless_damaged();
    const auto [model, channel, id, type, time] =
        event.pick("model", "channel", "id", "type", "time");
    const std::string_view model_name = model.text().value_or("");
    // A leading slash would give the device the id of a receiver.
    if (model_name.empty() || model_name.starts_with('/')) {
      return names_receiver ? ignored("the payload is not an event that names a model")
                            : look_alike();
    }
    if (!tyre_sensors_ && type.text() == "TPMS") {
      return ignored("tyre sensors are left out unless the source has tyre_sensors = true");
    }
    message.extend_id(model_name);
    for (const Json part : {channel, id}) {
      if (const std::optional<std::string_view> name = part.as_name(buffer_)) {
        message.extend_id(*name);
      }
    }

    // Other presets have the device fetched while they parse; here only the payload names it.
    const Store& store = message.environment().store;
    store.prefetch_index(message.id());
    message.fields().set_time(time_of(message, time));
    message.fields().add_members(
        event, [](std::string_view key, const Json&) { return !is_one_of(key, "time", "mic"); });
    store.prefetch_device(message.id());
    return names_receiver ? message.submit_through(receiver) : message.submit();
  }

 private:
  /// By default the receiver sends its local time with no zone, which says nothing.
  static std::optional<Moment> time_of(Decoding& message, Json time) {
    const std::optional<double> seconds =
        time.text() ? parse_unix_number(*time.text()) : time.number();
    return seconds ? message.trust(from_unix_seconds(*seconds)) : message.trust_date_time(time);
  }

  bool tyre_sensors_;
  std::string buffer_;
};

/// rtl_433 ends each key with its unit.
std::vector<FieldUnit> units_by_suffix() {
  return {{"*_C", "°C"},        {"*_F", "°F"},      {"*_hPa", "hPa"}, {"*_kPa", "kPa"},
          {"*_PSI", "psi"},     {"*_km_h", "km/h"}, {"*_m_s", "m/s"}, {"*_mi_h", "mph"},
          {"*_mm_h", "mm/h"},   {"*_in_h", "in/h"}, {"*_mm", "mm"},   {"*_in", "in"},
          {"*_cm", "cm"},       {"*_km", "km"},     {"*_deg", "°"},   {"*_lux", "lx"},
          {"*_ug_m3", "µg/m³"}, {"*_ppm", "ppm"},   {"*_kWh", "kWh"}, {"*_W", "W"},
          {"*_mV", "mV"},       {"*_V", "V"},       {"*_A", "A"},     {"humidity", "%"},
          {"moisture", "%"},    {"rssi", "dB"},     {"snr", "dB"},    {"noise", "dB"}};
}

}  // namespace

Preset rtl_433_preset() {
  return {.name = "rtl_433",
          .base = "rtl_433",
          .filters = {"+/events", "+/availability", "+/+", "+/+/+"},
          .chatter = {"+/devices/#", "+/states"},
          .defaults = radio_defaults(units_by_suffix()),
          .make = make_decoder<Rtl433Decoder>};
}

}  // namespace edgestate::decode
