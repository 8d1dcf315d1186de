#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "storage/live/value.hpp"

namespace edgestate {

using Number = std::variant<std::int64_t, std::uint64_t, double>;

/// None unless the whole text is a number that the type can hold.
template <typename T>
std::optional<T> parse_number(std::string_view text) {
  T number{};
  const char* const end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number);
  if (result.ec != std::errc{} || result.ptr != end) {
    return std::nullopt;
  }
  return number;
}

/// The value if it is a number, or a string that holds one finite number and nothing else.
std::optional<Number> number_in(const Value& value);
/// The same as a double, which rounds the largest integers.
std::optional<double> real_in(const Value& value);

inline Value to_value(Number number) {
  return std::visit([](auto held) { return Value{held}; }, number);
}

}  // namespace edgestate
