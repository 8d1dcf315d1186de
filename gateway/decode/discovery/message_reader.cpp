#include "gateway/decode/discovery/message_reader.hpp"

#include <cmath>

#include "gateway/core/numbers.hpp"
#include "gateway/decode/decoder.hpp"

namespace edgestate::decode::discovery {
namespace {

using templates::Datum;

/// None unless the text is a number by JSON's rules, which `007` and `1.` are not.
std::optional<Value> json_number(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  const std::size_t point = digits.find('.');
  if (digits.empty() || !is_digit(digits[0]) ||
      (digits[0] == '0' && is_digits(digits.substr(1, 1))) ||
      (point != digits.npos && !is_digits(digits.substr(point + 1, 1)))) {
    return std::nullopt;
  }
  if (const auto integer = parse_number<std::int64_t>(text)) {
    return *integer;
  }
  if (const auto large = parse_number<std::uint64_t>(text)) {
    return *large;
  }
  return parse_number<double>(text);
}

/// None is "no reading". A string is a view of the text, or static.
std::optional<Value> value_of(const Rule& rule, std::string_view text) {
  if (const std::optional<std::size_t> word = rule.find_word(text)) {
    const std::span<const std::string_view> states = states_of(rule.form);
    return *word < states.size() ? Value{states[*word]} : Value{*word == 0};
  }
  if (is_one_of(text, "None", "null") || is_no_reading_word(text)) {
    return std::nullopt;
  }
  switch (rule.form) {
    case Form::text:
    case Form::tracker:
      return text;
    case Form::number:
      return json_number(text);
    case Form::value:
      if (spells(text, {"true", "false"})) {
        return to_lower(text[0]) == 't';
      }
      return json_number(text).value_or(text);
    default:
      return std::nullopt;
  }
}

/// The `state` of a light's or a vacuum's object. None is "no reading".
std::optional<Value> state_in_object(Form form, Json state) {
  const std::string_view text = trim(state.text().value_or(""));
  if (form == Form::light_object) {
    return spells(text, {"on", "off"}) ? std::optional<Value>(spells(text, {"on"})) : std::nullopt;
  }
  return text.empty() ? std::nullopt : std::optional<Value>(text);
}

/// Whether this very message says "unavailable". It then holds a stand-in, such as 0, for the
/// reading.
bool message_says_unavailable(const Device& device, const Reader& reader) {
  return reader.condition != no_condition &&
         std::ranges::any_of(device.conditions[reader.condition].signals, [&](std::uint32_t index) {
           const Signal& signal = device.signals[index];
           return signal.topic == reader.topic && signal.in_message == Word::unavailable;
         });
}

}  // namespace

Verdict MessageReader::read(Decoding& message, std::span<Topic* const> topics) {
  Payload& payload = message.payload();
  // An empty payload only clears a retained message, but a template would give its fallback for it.
  if (payload.empty()) {
    return empty_payload();
  }
  message_ = &message;
  json_ = payload.json_unless_damaged();
  verdict_ = ignored("no discovered entity finds a value or an availability word in it");
  renderer_.load(without_framing(payload.bytes()), json_.element());
  for (Topic* topic : topics) {
    read_topic(*topic);
  }
  renderer_.unload();
  return verdict_;
}

void MessageReader::read_topic(Topic& topic) {
  if (topic.watchers == 0) {
    for (const Device* device : topic.devices) {
      read_fields(*device, topic);
    }
    return;
  }
  struct Heard {
    const Device* device;
    bool announced;
    bool changed;
  };
  std::vector<Heard> all;
  for (Device* device : topic.devices) {
    const bool announced = read_signals(*device, topic) && !message_->replayed();
    all.push_back({device, announced, availability_.hear(*device, topic)});
  }
  const bool bridge_changed = availability_.update_bridge(topic);
  for (const Heard& heard : all) {
    // Readings first, so that a device that comes back with them is not silent for a moment.
    read_fields(*heard.device, topic);
    if (heard.announced || heard.changed || bridge_changed) {
      availability_.update_device(*heard.device, heard.announced);
    }
  }
}

bool MessageReader::read_signals(Device& device, const Topic& topic) {
  bool announced = false;
  for (Signal& signal : device.signals) {
    if (signal.topic != &topic) {
      continue;
    }
    const std::string_view text = renderer_.print(run(*signal.rule, device, ""));
    const std::optional<std::size_t> word =
        text.empty() ? std::nullopt : signal.rule->find_word(text);
    signal.in_message = !word ? Word::none : *word == 0 ? Word::available : Word::unavailable;
    announced = announced || (signal.in_message == Word::available && signal.is_own());
    verdict_ = word && !verdict_.rejected() ? Verdict{} : verdict_;
  }
  return announced;
}

void MessageReader::read_fields(const Device& device, const Topic& topic) {
  for (const Reader& reader : device.readers_on(topic)) {
    if (!message_says_unavailable(device, reader)) {
      read_field(device, reader);
    }
  }
  submit(device);
}

void MessageReader::read_field(const Device& device, const Reader& reader) {
  const Rule& rule = *reader.rule;
  const std::string_view name = device.name_of(reader);
  Fields& fields = message_->fields();
  const Datum result = run(rule, device, name);

  // Most templates pick a number, which need not be printed and parsed again.
  std::optional<Value> value;
  const auto* real = std::get_if<double>(&result);
  if (rule.form <= Form::number && real != nullptr && std::isfinite(*real)) {
    value = *real;
  } else if (rule.form <= Form::number && templates::is<std::int64_t>(result)) {
    value = std::get<std::int64_t>(result);
  } else if (const std::string_view text = renderer_.print(result); text.empty()) {
    return;
  } else if (reader.reads_object()) {
    return read_object(device, reader, text);
  } else {
    value = value_of(rule, fields.keep(text));
  }

  if (!value) {
    return fields.mark(name);
  }
  fields.set(name, value);
  fields.changes().back().default_ttl = reader.ttl_of(*value);
  if (device.is_unavailable(reader)) {
    fields.mark(name, FieldMark::Kind::unavailable);
  }
}

void MessageReader::read_object(const Device& device, const Reader& reader, std::string_view text) {
  const Form form = reader.rule->form;
  const Json object = reader.rule->program ? parser_.parse(text) : json_;
  const std::string_view name = device.name_of(reader);
  Fields& fields = message_->fields();
  const std::size_t first = fields.changes().size();
  object.for_each_member([&](std::string_view key, const Json& value) {
    if (key != "state" || form == Form::attributes) {
      fields.add(fields.keep({name, ".", key}), value);
    } else if (const std::optional<Value> state = state_in_object(form, value)) {
      fields.set(name, state);
    } else {
      fields.mark(name);
    }
  });
  for (FieldChange& change : std::span(fields.changes()).subspan(first)) {
    change.default_ttl = reader.ttl;
  }
  if (device.is_unavailable(reader) && fields.changes().size() > first) {
    fields.mark(name, FieldMark::Kind::unavailable);
  }
  // The values are views of the parser's memory, which the next object takes.
  if (reader.rule->program) {
    submit(device);
    parser_.shrink();
  }
}

void MessageReader::submit(const Device& device) {
  Fields& fields = message_->fields();
  if (fields.changes().empty() && fields.marks().empty()) {
    return;
  }
  selections_[device.source]->narrow(fields);
  const Verdict verdict = message_->apply({.device = device.id,
                                           .evidence = Evidence::relayed_report,
                                           .fields = fields.changes(),
                                           .marks = fields.marks()});
  verdict_ = verdict_.rejected() ? verdict_ : verdict;
  fields.reset();
}

Datum MessageReader::run(const Rule& rule, const Device& device, std::string_view field) {
  const Datum result = rule.program ? renderer_.run(*rule.program) : renderer_.run_none();
  if (traces_ != nullptr) {
    traces_->push_back({device.id, std::string(field), rule.template_text,
                        std::string(renderer_.print(result)), std::string(renderer_.failure())});
  }
  return result;
}

}  // namespace edgestate::decode::discovery
