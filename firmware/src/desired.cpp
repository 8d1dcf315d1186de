#include "edgestate/device/desired.hpp"

#include <algorithm>
#include <limits>

#include "scanner.hpp"
#include "utf8.hpp"

namespace edgestate::device {
namespace {

/// A number's leading digits, and the power of ten that they stand for.
struct Digits {
  std::uint64_t value = 0;
  int exponent = 0;
};

bool take_digits(Scanner& in, Digits& digits, bool is_fraction) {
  constexpr std::uint64_t full = 1'000'000'000'000'000'000;
  bool found = false;
  while (in.peek() >= '0' && in.peek() <= '9') {
    const auto digit = static_cast<unsigned>(in.next() - '0');
    if (digits.value < full) {
      digits.value = digits.value * 10 + digit;
      digits.exponent -= is_fraction ? 1 : 0;
    } else {
      digits.exponent += is_fraction ? 0 : 1;
    }
    found = true;
  }
  return found;
}

bool take_exponent(Scanner& in, Digits& digits) {
  constexpr std::uint64_t past_any_double = 9999;
  const bool negative = !in.take('+') && in.take('-');
  Digits power;
  const bool found = take_digits(in, power, false);
  const auto size = static_cast<int>(std::min(power.value, past_any_double));
  digits.exponent += negative ? -size : size;
  return found;
}

// Not strtod, which allocates in newlib. Correctly rounded for the numbers that people type: up to
// 15 digits, times a power of ten up to 22.
double to_double(Digits digits) {
  double power = 1;
  for (int count = std::max(digits.exponent, -digits.exponent); count > 0; --count) {
    power *= 10;
  }
  const auto value = static_cast<double>(digits.value);
  return digits.exponent < 0 || digits.value == 0 ? value / power : value * power;
}

std::optional<std::uint32_t> take_hex_unit(Scanner& in) {
  std::uint32_t unit = 0;
  for (int count = 0; count < 4; ++count) {
    const std::size_t at = std::string_view("0123456789abcdefABCDEF").find(in.next());
    if (at == std::string_view::npos) {
      return std::nullopt;
    }
    unit = unit << 4 | static_cast<std::uint32_t>(at < 16 ? at : at - 6);
  }
  return unit;
}

/// Reads what follows a backslash.
bool unescape(Scanner& in, TextWriter& out) {
  if (!in.take('u')) {
    const std::size_t at = std::string_view("\"\\/bfnrt").find(in.next());
    if (at == std::string_view::npos) {
      return false;
    }
    out.put("\"\\/\b\f\n\r\t"[at]);
    return true;
  }
  const std::optional<std::uint32_t> unit = take_hex_unit(in);
  if (!unit || (*unit & 0xFC00) == 0xDC00) {
    return false;
  }
  if ((*unit & 0xFC00) != 0xD800) {
    put_utf8(out, *unit);
    return true;
  }
  const std::uint32_t low = in.take('\\') && in.take('u') ? take_hex_unit(in).value_or(0) : 0;
  put_utf8(out, 0x10000 + ((*unit & 0x3FF) << 10 | (low & 0x3FF)));
  return (low & 0xFC00) == 0xDC00;
}

}  // namespace

std::optional<double> Desired::number() const {
  Scanner in(json);
  const bool negative = in.take('-');
  Digits digits;
  bool valid = take_digits(in, digits, false);
  if (valid && in.take('.')) {
    valid = take_digits(in, digits, true);
  }
  if (valid && (in.take('e') || in.take('E'))) {
    valid = take_exponent(in, digits);
  }
  const double size = to_double(digits);
  if (!valid || !in.at_end() || size > std::numeric_limits<double>::max()) {
    return std::nullopt;
  }
  return negative ? -size : size;
}

std::optional<std::int64_t> Desired::integer() const {
  Scanner in(json);
  const bool negative = in.take('-');
  const std::uint64_t largest = std::uint64_t{INT64_MAX} + (negative ? 1 : 0);
  Digits digits;
  if (!take_digits(in, digits, false) || !in.at_end() || digits.exponent != 0 ||
      digits.value > largest) {
    return std::nullopt;
  }
  return static_cast<std::int64_t>(negative ? 0 - digits.value : digits.value);
}

std::optional<bool> Desired::flag() const {
  if (json != "true" && json != "false") {
    return std::nullopt;
  }
  return json == "true";
}

std::optional<std::string_view> Desired::text(Buffer storage) const {
  Scanner in(json);
  TextWriter out(storage);
  bool valid = in.take('"');
  while (valid && !in.take('"')) {
    if (in.take('\\')) {
      valid = unescape(in, out);
    } else {
      valid = !in.at_end();
      out.put(in.next());
    }
  }
  if (!valid || !out.fits()) {
    return std::nullopt;
  }
  return out.text();
}

}  // namespace edgestate::device
