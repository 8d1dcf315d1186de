#include "gateway/decode/presets/homie/property.hpp"

#include <cmath>
#include <span>

#include "gateway/core/numbers.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode::homie {
namespace {

std::optional<Value> number_of(std::string_view word, Datatype datatype) {
  if (datatype == Datatype::integer) {
    if (const auto integer = parse_number<std::int64_t>(word)) {
      return *integer;
    }
    return parse_number<std::uint64_t>(word);
  }
  const auto real = datatype == Datatype::real ? parse_number<double>(word) : std::nullopt;
  return real && std::isfinite(*real) ? real : std::nullopt;
}

/// The parser's buffer does not outlast the next property's text.
void keep_strings(Fields& fields, std::size_t first_change) {
  for (FieldChange& change : std::span(fields.changes()).subspan(first_change)) {
    if (change.value && std::holds_alternative<std::string_view>(*change.value)) {
      change.value = fields.keep(std::get<std::string_view>(*change.value));
    }
  }
}

}  // namespace

Datatype datatype_named(std::string_view name) {
  if (is_one_of(name, "string", "enum", "color", "datetime", "duration")) {
    return Datatype::text;
  }
  if (name == "integer") {
    return Datatype::integer;
  }
  if (name == "float") {
    return Datatype::real;
  }
  return name == "json" ? Datatype::json : Datatype::unknown;
}

void add_typed(Decoding& message, std::string_view field, std::string_view text,
               Datatype datatype) {
  Fields& fields = message.fields();
  if (datatype == Datatype::text) {
    fields.set(field, text);
    return;
  }
  const std::string_view word = trim(without_framing(text));
  if (const std::optional<Value> number = number_of(word, datatype)) {
    fields.set(field, number);
    return;
  }
  const bool is_container = word.starts_with('{') || word.starts_with('[');
  const bool may_parse = is_container ? datatype == Datatype::json : !word.starts_with('"');
  const Json json = may_parse ? message.payload().parse(word) : Json{};
  const std::size_t first_change = fields.changes().size();
  fields.add_bare(field, json.is_null() ? Json{} : json, text);
  if (is_container) {
    keep_strings(fields, first_change);
  }
}

// A note is the declared datatype and, if there is a text, `read_as` and that text.
Property Property::from_note(std::string_view bytes) {
  Property property;
  if (!bytes.empty()) {
    property.declared = static_cast<Datatype>(bytes[0]);
  }
  if (bytes.size() > 1) {
    property.read_as = static_cast<Datatype>(bytes[1]);
    property.text = bytes.substr(2);
  }
  return property;
}

NoteChange Property::to_note(Fields& fields, std::string_view field) const {
  if (!text && declared == Datatype::unknown) {
    return {.key = field};
  }
  const char datatypes[] = {static_cast<char>(declared), static_cast<char>(read_as)};
  return {.key = field,
          .bytes = fields.keep({std::string_view(datatypes, text ? 2 : 1), text.value_or("")})};
}

}  // namespace edgestate::decode::homie
