#include "gateway/decode/presets.hpp"
#include "gateway/decode/presets/lorawan.hpp"

namespace edgestate::decode {
namespace {

/// v3/<application>[@<tenant>]/devices/<device>/up
class TtnDecoder : public Decoder {
 public:
  Verdict decode(Decoding& message) override {
    const Levels levels = message.levels();
    const std::string_view application = levels[0].substr(0, levels[0].find('@'));
    if (application.empty() || levels[2].empty()) {
      return empty_level();
    }
    message.extend_id(application);
    message.extend_id(levels[2]);

    const auto [uplink, forwarded_at] =
        message.payload().json_unless_damaged().pick("uplink_message", "received_at");
    if (!uplink.is_object()) {
      return ignored("the payload is not a JSON object with an uplink_message");
    }
    const auto [readings, frame_count, port, data, receptions, received_at, battery] =
        uplink.pick("decoded_payload", "f_cnt", "f_port", "frm_payload", "rx_metadata",
                    "received_at", "last_battery_percentage");
    // An uplink carries no name, but the device's id is one that its owner chose.
    const auto [brand, model] = uplink["version_ids"].pick("brand_id", "model_id");
    DeviceInfo& info = message.description().info;
    info.name = levels[2];
    info.manufacturer = brand.text().value_or("");
    info.model = model.text().value_or("");

    Fields& fields = message.fields();
    fields.set_time(message.trust_date_time(received_at.text() ? received_at : forwarded_at));
    lorawan::add_uplink(fields, {readings, frame_count, port, data, receptions});

    // The server repeats the last level that it was told, however long ago.
    if (battery.is_object()) {
      if (const std::optional<Moment> told = message.trust_date_time(battery["received_at"])) {
        fields.set_time(told);
      }
      lorawan::add_number(fields, "lora.battery", battery["value"]);
    }
    return message.submit();
  }
};

}  // namespace

Preset ttn_preset() {
  return {.name = "ttn",
          .base = "v3",
          .filters = {"+/devices/+/up"},
          .chatter = {"+/devices/+/#"},
          .defaults = lorawan::defaults(),
          .make = make_decoder<TtnDecoder>};
}

}  // namespace edgestate::decode
