#include "gateway/decode/presets/shelly/names.hpp"

namespace edgestate::decode::shelly {

std::size_t known_name_length(Decoding& message, Levels levels) {
  std::size_t known = 1;
  for (std::size_t length = 2; length < levels.size(); ++length) {
    const std::string_view name = text_of(levels.first(length));
    if (name.size() > limits::name_bytes) {
      break;
    }
    if (message.find(message.id_of(name))) {
      known = length;
    }
  }
  return known;
}

void adopt_early_values(Decoding& message, Levels name) {
  const std::size_t length = known_name_length(message, name);
  const std::string_view holder_id = message.id_of(text_of(name.first(length)));
  const std::optional<DeviceView> holder = message.find(holder_id);
  if (!holder) {
    return;
  }
  Fields& fields = message.fields();
  const std::string_view branch = message.field_name(name.subspan(length));
  const std::string_view prefix = fields.keep({branch, "."});
  bool has_early = false;
  bool has_own = holder->note(named_note.key).has_value();
  holder->for_each_reading([&](const Reading& reading) {
    if (!reading.name.starts_with(prefix)) {
      has_own = true;
      return;
    }
    has_early = true;
    // A restored reading may be out of date, and would pass for the broker's current value.
    if (reading.stamp.origin == Origin::restored) {
      return;
    }
    Value value = reading.value;
    if (auto* text = std::get_if<std::string_view>(&value)) {
      *text = fields.keep(*text);
    } else if (auto* array = std::get_if<JsonArray>(&value)) {
      *array = JsonArray{fields.keep(array->json)};
    }
    const Moment measured = reading.stamp.measured;
    fields.set_time(measured.is_known() ? std::optional(measured) : std::nullopt);
    fields.set(fields.keep(reading.name.substr(prefix.size())), value);
  });
  if (!has_early || message.submit({.replayed = true}).rejected()) {
    return;
  }
  const FieldChange deletion{.name = branch};
  // Not through `message`, which would mark it as a replay: a replay deletes no live reading.
  message.environment().effects.observe(
      {.device = holder_id,
       .evidence = has_own ? Evidence::none : Evidence::retraction,
       .fields = {&deletion, 1}},
      message.arrived());
}

}  // namespace edgestate::decode::shelly
