#include "gateway/core/numbers.hpp"

#include <cmath>
#include <string_view>

namespace edgestate {
namespace {

struct NumberFinder {
  std::optional<Number> operator()(std::int64_t number) const { return number; }
  std::optional<Number> operator()(std::uint64_t number) const { return number; }
  std::optional<Number> operator()(double number) const { return number; }
  std::optional<Number> operator()(bool /*flag*/) const { return std::nullopt; }
  std::optional<Number> operator()(JsonArray /*array*/) const { return std::nullopt; }

  std::optional<Number> operator()(std::string_view text) const {
    if (text.starts_with('+') && !text.starts_with("+-")) {
      text.remove_prefix(1);
    }
    if (const auto integer = parse_number<std::int64_t>(text)) {
      return *integer;
    }
    if (const auto real = parse_number<double>(text); real && std::isfinite(*real)) {
      return *real;
    }
    return std::nullopt;
  }
};

}  // namespace

std::optional<Number> number_in(const Value& value) {
  return std::visit(NumberFinder{}, value);
}

std::optional<double> real_in(const Value& value) {
  const std::optional<Number> number = number_in(value);
  if (!number) {
    return std::nullopt;
  }
  return std::visit([](auto held) { return static_cast<double>(held); }, *number);
}

}  // namespace edgestate
