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
      return message.submit_value(message.field_name(levels.subspan(1, levels.size() - 2)));
    }
    if (message.payload().empty()) {
      return message.submit({.removes = true});
    }
    // Much other software has such a topic, so this is only remembered until a reading comes.
    const Availability availability = availability_of(message.payload().word());
    return availability == Availability::unchanged ? look_alike()
                                                   : message.submit_availability(availability);
  }

 private:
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
                       .field_ttl = {{"sensor.*", Ttl{std::chrono::minutes{15}}}}},
          .make = make_decoder<EsphomeDecoder>};
}

}  // namespace edgestate::decode
