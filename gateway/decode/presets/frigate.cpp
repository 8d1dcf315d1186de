#include "gateway/decode/presets.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {
namespace {

/// frigate/<camera or zone>/<rest...>, frigate/stats and frigate/available
class FrigateDecoder : public Decoder {
 public:
  Verdict decode(Decoding& message) override {
    const Levels levels = message.levels();
    if (has_empty_level(levels)) {
      return empty_level();
    }
    if (text_of(levels) == "available") {
      const std::string_view word = message.payload().word();
      return message.submit_bridge_availability(
          message.bridge_id("server"),
          spells(word, {"stopped"}) ? Evidence::offline : message.words().of(word));
    }
    if (text_of(levels) == "stats") {
      return decode_stats(message);
    }
    if (is_one_of(levels.back(), "set", "ptz", "suspend")) {
      return command_to_device();
    }
    if (levels.size() == 1 || levels[0] == "notifications" || levels.back() == "snapshot") {
      return not_state();
    }
    message.extend_id(levels[0]);
    message.add_payload(message.field_name(levels.subspan(1)));
    Observation observation{
        .evidence = message.payload().empty() ? Evidence::none : Evidence::report,
        .bridge = message.bridge_id("server")};
    // A zone speaks only when something enters it. The stats show which names are cameras.
    if (!message.find(message.id())) {
      observation.traits = {.may_be_quiet = true};
    }
    return message.submit(observation);
  }

 private:
  static Verdict decode_stats(Decoding& message) {
    const Json cameras = message.payload().json_unless_damaged()["cameras"];
    Verdict verdict = ignored("the stats name no camera");
    cameras.for_each_member([&](std::string_view name, Json camera) {
      if (name.empty() || name.size() > limits::name_bytes / 2 || name.starts_with('/') ||
          !camera["camera_fps"].is_number()) {
        return;
      }
      message.begin_part();
      message.extend_id(name);
      message.fields().add("camera_fps", camera["camera_fps"]);
      const Verdict part =
          message.submit({.traits = Traits{}, .bridge = message.bridge_id("server")});
      verdict = verdict.applied() ? verdict : part;
    });
    return verdict;
  }
};

}  // namespace

Preset frigate_preset() {
  return {.name = "frigate",
          .base = "frigate",
          .filters = {"#"},
          .defaults = {.ttl = Ttl::while_online()},
          .make = make_decoder<FrigateDecoder>};
}

}  // namespace edgestate::decode
