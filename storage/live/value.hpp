#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

namespace edgestate {

/// An array, kept whole as compact JSON text.
struct JsonArray {
  std::string_view json;

  friend bool operator==(const JsonArray&, const JsonArray&) = default;
};

/// A reading's value. It does not own its text, which must be valid UTF-8. NaN is no reading.
/// The store hands an integer back as `uint64_t` only if it is too large for `int64_t`.
using Value = std::variant<bool, std::int64_t, std::uint64_t, double, std::string_view, JsonArray>;

/// Appends the value as JSON. A float gets the shortest digits that read back to it, and always a
/// point or an exponent, so that it stays a float.
void append_json(std::string& out, const Value& value);

/// Appends the text, which must be valid UTF-8, as a JSON string.
void append_json_string(std::string& out, std::string_view text);

}  // namespace edgestate
