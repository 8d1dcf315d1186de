#include "gateway/decode/presets.hpp"
#include "gateway/decode/presets/lorawan.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {
namespace {

/// application/<application>/device/<DevEUI>/event/{up,status}
class ChirpStackDecoder : public Decoder {
 public:
  Verdict decode(Decoding& message) override {
    const std::string_view eui = message.levels()[2];
    const std::string_view kind = message.levels()[4];
    if (!is_one_of(kind, "up", "status")) {
      return not_state();
    }
    if (eui.size() != 16 || !is_hex(eui)) {
      return ignored("the topic does not hold a DevEUI of 16 hex digits");
    }
    message.extend_id(eui, to_lower);

    const Json event = message.payload().json_unless_damaged();
    const auto [info, time, readings, frame_count, port, data, receptions] =
        event.pick("deviceInfo", "time", "object", "fCnt", "fPort", "data", "rxInfo");
    if (!info.is_object()) {
      return ignored("the payload is not a ChirpStack 4 event in JSON, with deviceInfo");
    }
    if (const std::optional<std::string_view> name = info["deviceName"].text()) {
      message.description().info.name = *name;
    }
    Fields& fields = message.fields();
    fields.set_time(message.trust_date_time(time));
    if (kind == "up") {
      lorawan::add_uplink(fields, {readings, frame_count, port, data, receptions});
      lorawan::add_text(fields, "lora.name", info["deviceName"]);
    } else {
      add_status(fields, event);
    }
    return message.submit();
  }

 private:
  static void add_status(Fields& fields, Json event) {
    const auto [margin, external_power, level, level_unavailable] =
        event.pick("margin", "externalPowerSource", "batteryLevel", "batteryLevelUnavailable");
    lorawan::add_number(fields, "lora.margin", margin);
    fields.set("lora.external_power", external_power.is_true());
    // Otherwise the level is a placeholder zero, which would look like a flat battery.
    if (!external_power.is_true() && !level_unavailable.is_true()) {
      lorawan::add_number(fields, "lora.battery", level);
    }
  }
};

}  // namespace

Preset chirpstack_preset() {
  return {.name = "chirpstack",
          .base = "application",
          .filters = {"+/device/+/event/+"},
          .chatter = {"+/device/+/command/+"},
          .defaults = lorawan::defaults(),
          .make = make_decoder<ChirpStackDecoder>};
}

}  // namespace edgestate::decode
