#include "gateway/core/numbers.hpp"

#include <charconv>
#include <cmath>
#include <string_view>

namespace edgestate {
namespace {

template <typename T>
std::optional<T> parse_whole(std::string_view text) {
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) {
    return std::nullopt;
  }
  return number;
}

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
    if (const auto integer = parse_whole<std::int64_t>(text)) {
      return *integer;
    }
    if (const auto real = parse_whole<double>(text); real && std::isfinite(*real)) {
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
