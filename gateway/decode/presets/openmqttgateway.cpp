#include "gateway/decode/presets.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {
namespace {

/// home/<gateway>/BTtoMQTT/<address>, and home/<gateway>/LWT
class OpenMqttGatewayDecoder : public Decoder {
 public:
  Verdict decode(Decoding& message) override {
    const Levels levels = message.levels();
    const std::string_view gateway = message.bridge_id(levels[0]);
    if (levels[1] == "LWT") {
      return message.submit_bridge_availability(gateway,
                                                message.words().of(message.payload().word()));
    }
    const std::string_view address = levels[2];
    if ((address.size() != mac_digits && address.size() != uuid_digits) || !is_hex(address)) {
      return ignored("the topic does not end in an address of 12 or 32 hex digits");
    }
    message.extend_id(address, to_upper);

    const Json advert = message.payload().json_unless_damaged();
    if (!advert.is_object()) {
      return not_an_object();
    }
    const auto [model, model_id, type, prmac, success, characteristic] =
        advert.pick("model", "model_id", "type", "prmac", "success", "characteristic");
    if (success || characteristic) {
      return ignored("the payload is a reply to a command");
    }
    if (type.text() == "RMAC" || prmac.is_true() || may_roll(model_id, address)) {
      return ignored("this kind of device keeps changing its address");
    }
    const bool is_decoded = model.text() || model_id.text();
    return is_decoded ? submit_advert(message, advert, gateway)
                      : decode_undecoded(message, advert, gateway);
  }

 private:
  static constexpr std::size_t mac_digits = 12;
  static constexpr std::size_t uuid_digits = 32;

  static bool may_roll(Json model_id, std::string_view address) {
    const std::string_view kind = model_id.text().value_or("");
    return is_one_of(kind, "APPLE_CONT", "APPLE_CONTAT", "MS-CDP", "GAEN") ||
           (kind == "IBEACON" && address.size() == mac_digits);
  }

  static Verdict decode_undecoded(Decoding& message, Json advert, std::string_view gateway) {
    const std::optional<DeviceView> device = message.find(message.id());
    if (!device || device->facts().placeholder) {
      return ignored("the gateway did not recognise the model, and the device is not yet known");
    }
    const auto [state, presence] = advert.pick("state", "presence");
    if (state.text() == "offline" || presence.text() == "absent") {
      return device->facts().bridge == gateway
                 ? message.submit_availability(Evidence::offline)
                 : ignored("another gateway has heard the device since");
    }
    if (presence.text() == "present") {
      return message.submit_availability(Evidence::online);
    }
    return submit_advert(message, advert, gateway);
  }

  static Verdict submit_advert(Decoding& message, Json advert, std::string_view gateway) {
    message.fields().add_members(advert, [](std::string_view key, const Json&) {
      return !is_one_of(key, "id", "mac_type", "adv_type", "servicedata", "servicedatauuid",
                        "manufacturerdata", "cidc", "acts", "cont", "track", "ctrl", "encr",
                        "prmac");
    });
    // Even an advertisement with nothing to store shows that the device is in range again.
    return message.submit_through(
        gateway, {.evidence = message.replayed() ? Evidence::report : Evidence::online});
  }
};

}  // namespace

Preset openmqttgateway_preset() {
  return {.name = "openmqttgateway",
          .base = "home",
          .filters = {"+/BTtoMQTT/+", "+/LWT"},
          .chatter = {"+/BTtoMQTT", "+/SYStoMQTT"},
          .defaults = radio_defaults({{"tempc", "°C"},
                                      {"tempf", "°F"},
                                      {"hum", "%"},
                                      {"moi", "%"},
                                      {"batt", "%"},
                                      {"volt", "V"},
                                      {"lux", "lx"},
                                      {"rssi", "dBm"}}),
          .make = make_decoder<OpenMqttGatewayDecoder>};
}

}  // namespace edgestate::decode
