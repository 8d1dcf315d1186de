#include "gateway/decode/presets.hpp"

namespace edgestate::decode {
namespace {

/// devices/<group>/<name>/...
class NativeDecoder : public Decoder {
 public:
  Verdict decode(Decoding& message) override {
    const Levels levels = message.levels();
    if (levels[2] == "delta") {
      notice_delta(message);
      return command_to_device();
    }
    if (has_empty_level(levels)) {
      return empty_level();
    }
    message.extend_id(text_of(levels.first(2)));
    Payload& payload = message.payload();
    if (levels[2] == "availability") {
      return message.submit_availability(message.words().of(payload.word()), {.creates = true});
    }
    if (levels.size() > 3) {
      message.add_payload(message.field_name(levels.subspan(3)), /*damaged_objects_are_text=*/true);
    } else if (payload.empty()) {
      return message.submit({.evidence = Evidence::removal});
    } else {
      add_native_state(message);
    }
    return message.submit();
  }

  std::optional<CommandTopic> command_topic(Levels name) const override {
    if (name.size() != 2) {
      return std::nullopt;
    }
    return CommandTopic{.topic = std::string(text_of(name)) + "/delta", .retained = true};
  }

 private:
  static void notice_delta(Decoding& message) {
    if (message.replayed()) {
      message.extend_id(text_of(message.levels().first(2)));
      message.environment().effects.notice_retained_command(message.id());
    }
  }
};

}  // namespace

void add_native_state(Decoding& message) {
  const Json state = message.payload().json_unless_damaged();
  if (!state.is_object()) {
    throw Rejection("the payload is not a JSON object, such as {\"temperature\":21.5}");
  }
  Json time;
  message.fields().add_members(state, [&time](std::string_view key, const Json& value) {
    if (key == "ts") {
      time = value;
    }
    return key != "ts";
  });
  message.fields().date_all(message.trust(time));
}

Preset native_preset() {
  return {.name = "native",
          .base = "devices",
          .filters = {"+/+/state/#", "+/+/availability", "+/+/delta"},
          .make = make_decoder<NativeDecoder>};
}

}  // namespace edgestate::decode
