#include "gateway/decode/presets.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {
namespace {

/// [esphome/]<name>/status, or [esphome/]<name>/<type>/<object>[/<attribute>]/state
class EsphomeDecoder : public Decoder {
 public:
  Verdict decode(Decoding& message) override {
    const Levels levels = message.levels();
    if (has_empty_level(levels)) {
      return empty_level();
    }
    if (message.routing().base.empty() &&
        is_one_of(levels[0], "esphome", "homeassistant", "zigbee2mqtt")) {
      return not_state();
    }
    const bool is_status = levels.size() == 2;
    if (!is_status && !is_entity_type(levels[1])) {
      return look_alike();
    }

    message.extend_id(levels[0]);
    if (!is_status) {
      return decode_value(message, message.field_name(levels.subspan(1, levels.size() - 2)));
    }
    if (message.payload().empty()) {
      return message.submit({.evidence = Evidence::removal});
    }
    // Much other software has such a topic, so this is only remembered until a reading comes.
    const Evidence availability = message.words().of(message.payload().word());
    return availability == Evidence::none ? look_alike()
                                          : message.submit_availability(availability);
  }

 private:
  static bool is_number(const Value& value) {
    return std::holds_alternative<double>(value) || std::holds_alternative<std::int64_t>(value) ||
           std::holds_alternative<std::uint64_t>(value);
  }

  static bool holds_number(Decoding& message, std::string_view field) {
    bool found = false;
    if (const std::optional<DeviceView> device = message.find(message.id())) {
      device->for_each_reading([&](const Reading& reading) {
        found = found || (reading.name == field && is_number(reading.value));
      });
    }
    return found;
  }

  static Verdict decode_value(Decoding& message, std::string_view field) {
    if (message.payload().empty()) {
      return message.submit_value(field);
    }
    Fields& fields = message.fields();
    // With `publish_nan_as_none`, a failed sensor says "None". So may a text sensor, as its value.
    if (message.payload().word() == "None" && holds_number(message, field)) {
      fields.mark(field);
    } else {
      message.add_payload(field);
    }
    for (FieldMark& mark : fields.marks()) {
      mark.kind = FieldMark::Kind::failed;
    }
    // Text sensors share `sensor/` with numbers, but are sent only on change.
    for (FieldChange& change : fields.changes()) {
      if (field.starts_with("sensor.") && change.value &&
          std::holds_alternative<std::string_view>(*change.value)) {
        change.default_ttl = Ttl::while_online();
      }
    }
    return message.submit();
  }

  static bool is_entity_type(std::string_view level) {
    return is_one_of(level, "sensor", "binary_sensor", "switch", "light", "fan", "cover", "valve",
                     "climate", "number", "select", "text", "event", "lock", "update", "date",
                     "time", "datetime", "alarm_control_panel");
  }
};

}  // namespace

Preset esphome_preset() {
  return {.name = "esphome",
          .base = "esphome",
          .filters = {"+/status", "+/+/+/state", "+/+/+/+/state"},
          .root_filters = {"+/status", "+/+/+/state", "+/+/+/+/state"},
          .chatter = {"discover/#", "ping/#"},
          .defaults = {.ttl = Ttl::while_online(),
                       .field_ttl = {{"sensor.*", Ttl{std::chrono::minutes{15}}}},
                       // Its state topics carry no units, so only those that never vary are known.
                       .units = {{"climate.*temperature*", "°C"},
                                 {"climate.*humidity", "%"},
                                 {"cover.*.position", "%"},
                                 {"valve.*.position", "%"}}},
          .make = make_decoder<EsphomeDecoder>};
}

}  // namespace edgestate::decode
