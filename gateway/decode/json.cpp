#include "gateway/decode/json.hpp"

#include <algorithm>
#include <new>

#include "gateway/core/numbers.hpp"
#include "gateway/decode/verdict.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {
namespace {

constexpr std::size_t usual_json_bytes = std::size_t{32} << 10;

/// The length of the string, bare word or single other character that the text starts with.
std::size_t token_length(std::string_view text) {
  if (text.front() != '"') {
    return std::clamp<std::size_t>(text.find_first_of("\"{}[],: \t\r\n"), 1, text.size());
  }
  std::size_t end = 1;
  while (end < text.size() && text[end] != '"') {
    end += text[end] == '\\' ? 2 : 1;
  }
  return std::min(end + 1, text.size());
}

bool is_oversized_integer(std::string_view word) {
  return is_digits(word.substr(word.starts_with('-') ? 1 : 0)) &&
         !parse_number<std::int64_t>(word) && !parse_number<std::uint64_t>(word);
}

/// As bc and some meters print a number below 1: .5 or -.5.
bool lacks_leading_zero(std::string_view word) {
  word.remove_prefix(word.starts_with('-') || word.starts_with('+') ? 1 : 0);
  return word.size() > 1 && word[0] == '.' && is_digit(word[1]);
}

/// Copies the text with what simdjson refuses respelt. Returns whether there was any such thing.
bool respell_numbers(std::string_view text, std::string& out) {
  bool changed = false;
  out.clear();
  while (!text.empty()) {
    const std::string_view token = text.substr(0, token_length(text));
    text.remove_prefix(token.size());
    // A bare word before a colon is an unquoted key, which must stay an error.
    if (is_no_reading_word(token) && !trim(text).starts_with(':')) {
      append_json_string(out, Json::no_reading_mark);
      changed = true;
      continue;
    }
    if (lacks_leading_zero(token)) {
      out += token.starts_with('-') ? "-0" : "0";
      out += token.substr(token.find('.'));
      changed = true;
      continue;
    }
    out += token;
    if (is_oversized_integer(token)) {
      out += ".0";
      changed = true;
    }
  }
  return changed;
}

}  // namespace

void reject_too_deep() {
  throw Rejection("the JSON is nested more than 32 deep", Verdict::Kind::over_limit);
}

std::optional<std::string_view> Json::raw_text() const {
  if (present_ && element_.is_string()) {
    return element_.get_string().value_unsafe();
  }
  return std::nullopt;
}

[[gnu::flatten]] std::optional<std::string_view> Json::text() const {
  const std::optional<std::string_view> text = raw_text();
  // Built anew, as copying an optional just written stalls the processor.
  if (text && *text != no_reading_mark) {
    return *text;
  }
  return std::nullopt;
}

[[gnu::flatten]] std::optional<double> Json::number() const {
  if (is_number()) {
    return element_.get_double().value_unsafe();
  }
  return std::nullopt;
}

std::optional<Value> Json::scalar() const {
  std::optional<Value> value;
  visit_scalar([&value](auto scalar) { value.emplace(scalar); });
  return value;
}

std::optional<std::string_view> Json::as_name(std::string& buffer) const {
  if (present_ && (element_.is_int64() || element_.is_uint64())) {
    buffer.clear();
    append_json(buffer, *scalar());
    return buffer;
  }
  const std::optional<std::string_view> name = text();
  return name && name->empty() ? std::nullopt : name;
}

Json Json::operator[](std::string_view key) const {
  Json found;
  for_each_member([&](std::string_view candidate, const Json& value) {
    if (candidate == key) {
      found = value;
    }
  });
  return found;
}

Json Json::at_flattened(std::string_view name) const {
  Json found = (*this)[name];
  // Keys may hold dots themselves, so any dot may be the one that nesting made.
  for (std::size_t dot = name.find('.'); !found && dot != std::string_view::npos;
       dot = name.find('.', dot + 1)) {
    if (const Json inner = (*this)[name.substr(0, dot)]; inner.is_object()) {
      found = inner.at_flattened(name.substr(dot + 1));
    }
  }
  return found;
}

Json JsonParser::parse(std::string_view text) {
  if (padded_.capacity() < text.size() + simdjson::SIMDJSON_PADDING) {
    padded_.reserve(text.size() + simdjson::SIMDJSON_PADDING);
  }
  padded_.assign(text);
  simdjson::dom::element root;
  simdjson::error_code error = parse_padded(text.size(), root);
  if (error != simdjson::SUCCESS && respell_numbers(text, padded_)) {
    const std::size_t length = padded_.size();
    padded_.resize(length + simdjson::SIMDJSON_PADDING);
    error = parse_padded(length, root);
  }
  if (error == simdjson::DEPTH_ERROR) {
    reject_too_deep();
  }
  return error == simdjson::SUCCESS ? Json{root} : Json{};
}

simdjson::error_code JsonParser::parse_padded(std::size_t length, simdjson::dom::element& root) {
  // simdjson allows one level less than it is told.
  if (parser_.capacity() == 0 &&
      parser_.allocate(usual_json_bytes, max_json_depth + 1) != simdjson::SUCCESS) {
    throw std::bad_alloc();
  }
  return parser_.parse(padded_.data(), length, /*realloc_if_needed=*/false).get(root);
}

void JsonParser::shrink() {
  if (padded_.capacity() > 2 * usual_json_bytes) {
    parser_ = simdjson::dom::parser();
    std::string().swap(padded_);
  }
}

}  // namespace edgestate::decode
