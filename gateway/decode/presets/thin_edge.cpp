#include "gateway/decode/presets.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {
namespace {

/// te/device/<device>///<channel...>, and te/device/<device>/service/<service>/<channel...>
class ThinEdgeDecoder : public Decoder {
 public:
  Verdict decode(Decoding& message) override {
    const Levels levels = message.levels();
    if (levels.size() < 4 || levels[0] != "device" || levels[1].empty()) {
      return not_state();
    }
    const bool is_service = levels[2] == "service" && !levels[3].empty();
    if (!is_service && !(levels[2].empty() && levels[3].empty())) {
      return not_state();
    }
    message.extend_id(levels[1]);
    if (is_service) {
      message.extend_id(levels[3]);
    }
    const std::optional<DeviceView> known = message.find(message.id());
    Traits traits = known ? known->facts().traits : Traits{};
    if (is_service) {
      traits.ttl = Ttl::while_online();
    }

    const Levels channel = levels.subspan(4);
    if (channel.empty()) {
      return decode_registration(message, traits);
    }
    if (text_of(channel) == "status/health") {
      return decode_health(message, traits);
    }
    if (channel.size() == 2 && channel[0] == "m") {
      return decode_measurement(message, channel[1], traits);
    }
    if (channel.size() == 3 && channel[0] == "m" && channel[2] == "meta") {
      return decode_units(message, channel[1]);
    }
    return not_state();
  }

 private:
  static Verdict decode_registration(Decoding& message, Traits traits) {
    if (message.payload().empty()) {
      for (const std::string& service : message.ids_under(message.id())) {
        message.apply({.device = service, .evidence = Evidence::removal});
      }
      return message.submit({.evidence = Evidence::removal});
    }
    const Json entity = message.payload().metadata();
    if (!entity.is_object()) {
      return not_an_object();
    }
    message.description().info.name = entity["name"].text().value_or("");
    traits.listed = true;
    return message.submit({.evidence = Evidence::listing, .traits = traits});
  }

  static Verdict decode_health(Decoding& message, Traits traits) {
    const std::string_view status = message.payload().metadata()["status"].text().value_or("");
    // Mosquitto's bridge to the cloud sends a bare 1 or 0.
    const std::string_view bare = message.payload().word();
    Evidence word = Evidence::none;
    if (spells(status, {"up"}) || bare == "1") {
      word = Evidence::online;
    } else if (spells(status, {"down"}) || bare == "0") {
      word = Evidence::offline;
    }
    return message.submit_availability(word, {.creates = true, .traits = traits});
  }

  static Verdict decode_measurement(Decoding& message, std::string_view type, Traits traits) {
    const Json measurement = message.payload().json_unless_damaged();
    if (!measurement.is_object()) {
      return not_an_object();
    }
    Fields& fields = message.fields();
    fields.set_time(message.trust(measurement["time"]));
    measurement.for_each_member([&](std::string_view key, const Json& value) {
      if (key != "time") {
        fields.add(type.empty() ? key : fields.keep({type, ".", key}), value);
      }
    });
    return message.submit({.traits = traits});
  }

  static void add_units(Description& description, Json object, const std::string& prefix) {
    object.for_each_member([&](std::string_view key, Json about) {
      const std::string field = prefix + std::string(key);
      if (field.size() > limits::name_bytes) {
        return;
      }
      if (const std::optional<std::string_view> unit = about["unit"].text()) {
        description.units.insert_or_assign(field, *unit);
      }
      add_units(description, about, field + '.');
    });
  }

  static Verdict decode_units(Decoding& message, std::string_view type) {
    const Json meta = message.payload().metadata();
    if (!meta.is_object() && !message.payload().empty()) {
      return not_an_object();
    }
    const std::string prefix = type.empty() ? "" : std::string(type) + '.';
    Description& description = message.description();
    if (!type.empty()) {
      std::erase_if(description.units,
                    [&](const auto& unit) { return unit.first.starts_with(prefix); });
    }
    add_units(description, meta, prefix);
    return message.submit({.evidence = Evidence::none});
  }
};

}  // namespace

Preset thin_edge_preset() {
  return {.name = "thin-edge",
          .base = "te",
          .filters = {"#"},
          .defaults = {.ttl = Ttl::learned(std::chrono::hours{1})},
          .make = make_decoder<ThinEdgeDecoder>};
}

}  // namespace edgestate::decode
