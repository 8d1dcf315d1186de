#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "storage/live/value.hpp"

namespace edgestate {

using Number = std::variant<std::int64_t, std::uint64_t, double>;

/// The value if it is a number, or a string that holds one finite number and nothing else.
std::optional<Number> number_in(const Value& value);
/// The same as a double, which rounds the largest integers.
std::optional<double> real_in(const Value& value);

inline Value to_value(Number number) {
  return std::visit([](auto held) { return Value{held}; }, number);
}

}  // namespace edgestate
