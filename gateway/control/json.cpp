#include "gateway/control/json.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "gateway/control/refusal.hpp"
#include "gateway/core/json_writer.hpp"
#include "storage/live/value.hpp"

namespace edgestate::control {
namespace {

using simdjson::dom::element_type;

constexpr std::size_t most_nesting = 32;

enum class Spelling : std::uint8_t { as_given, canonical };

void append_float(std::string& out, double number, Spelling spelling) {
  if (spelling == Spelling::canonical && std::trunc(number) == number) {
    // Every digit, so that it equals an integer only if it is exactly that. -0.0 + 0.0 is 0.0.
    out += fmt::format("{:.0f}", number + 0.0);
  } else {
    append_json(out, number);
  }
}

void append_element(std::string& out, Element value, Spelling spelling) {
  std::string_view separator;
  switch (value.type()) {
    case element_type::ARRAY:
      out += '[';
      for (const Element item : simdjson::dom::array(value)) {
        out += std::exchange(separator, ",");
        append_element(out, item, spelling);
      }
      out += ']';
      break;
    case element_type::OBJECT:
      out += '{';
      for (const auto& [key, member] : members_of(value)) {
        out += std::exchange(separator, ",");
        out += json_string(key) + ':';
        append_element(out, member, spelling);
      }
      out += '}';
      break;
    case element_type::DOUBLE:
      append_float(out, double(value), spelling);
      break;
    case element_type::STRING:
      append_json_string(out, std::string_view(value));
      break;
    default:
      out += simdjson::minify(value);
  }
}

std::string canonical_json(const std::string& text) {
  simdjson::dom::parser parser;
  Element value;
  if (parser.parse(text).get(value) != simdjson::SUCCESS) {
    return text;
  }
  std::string canonical;
  append_element(canonical, value, Spelling::canonical);
  return canonical;
}

}  // namespace

Members parse_body(simdjson::dom::parser& parser, std::string_view body, std::string_view example) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  body.remove_prefix(body.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  body.remove_suffix(body.ends_with('\0') ? 1 : 0);

  simdjson::dom::object object;
  simdjson::error_code error = parser.allocate(body.size(), most_nesting + 1);
  if (error == simdjson::SUCCESS) {
    error = parser.parse(simdjson::padded_string(body)).get(object);
  }
  if (error == simdjson::DEPTH_ERROR) {
    throw Refusal(Refusal::Kind::too_large,
                  fmt::format("the body is nested more than {} deep", most_nesting));
  }
  if (error != simdjson::SUCCESS) {
    throw Refusal(Refusal::Kind::malformed,
                  fmt::format("the body is not a JSON object, such as {}", example));
  }
  return members_of(object);
}

Members members_of(simdjson::dom::object object) {
  Members members;
  for (const simdjson::dom::key_value_pair member : object) {
    members[member.key] = member.value;
  }
  return members;
}

std::vector<std::string> texts_of(Element array) {
  std::vector<std::string> texts;
  for (const Element item : simdjson::dom::array(array)) {
    texts.emplace_back(std::string_view(item));
  }
  return texts;
}

std::string json_strings(std::span<const std::string> texts) {
  std::string json = "[";
  for (const std::string& text : texts) {
    json += json.size() > 1 ? "," : "";
    append_json_string(json, text);
  }
  return json + ']';
}

std::string compact_json(Element value) {
  std::string json;
  append_element(json, value, Spelling::as_given);
  return json;
}

bool same_json(const std::string& one, const std::string& other) {
  return one == other || canonical_json(one) == canonical_json(other);
}

}  // namespace edgestate::control
