#include "gateway/decode/presets/sparkplug/value.hpp"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <string>
#include <utility>

#include "gateway/core/numbers.hpp"
#include "gateway/core/text.hpp"
#include "gateway/decode/verdict.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode::sparkplug {
namespace {

// The datatypes that matter here. Each kind of integer comes in 8, 16, 32 and 64 bits, in turn.
constexpr std::uint32_t int8_type = 1;
constexpr std::uint32_t uint8_type = 5;
constexpr std::uint32_t uint64_type = 8;
constexpr std::uint32_t float_type = 9;
constexpr std::uint32_t double_type = 10;
constexpr std::uint32_t int8_array = 22;
constexpr std::uint32_t double_array = 31;
constexpr std::uint32_t boolean_array = 32;
constexpr std::uint32_t string_array = 33;
constexpr std::uint32_t date_time_array = 34;

/// Of a datatype from Int8 to Double.
std::size_t bytes_in(std::uint32_t datatype) {
  return datatype == float_type ? 4 : datatype == double_type ? 8 : 1U << ((datatype - 1) % 4);
}

/// Signed where it fits, as from JSON, so that equal numbers compare equal.
Value natural(std::uint64_t number) {
  return std::in_range<std::int64_t>(number) ? Value{static_cast<std::int64_t>(number)} : number;
}

/// Senders differ on whether they extend the sign, so only the datatype's own bits count.
Value integer_of(std::uint64_t bits, std::uint32_t datatype) {
  if (datatype < int8_type || datatype > uint64_type) {
    return natural(bits);
  }
  const std::size_t unused = 64 - 8 * bytes_in(datatype);
  if (datatype >= uint8_type) {
    return natural(bits << unused >> unused);
  }
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

std::optional<Value> finite(double number) {
  return std::isfinite(number) ? std::optional<Value>(number) : std::nullopt;
}

/// Through its shortest decimal, so that 21.3 does not become 21.299999237060547.
std::optional<Value> float_of(std::uint64_t bits) {
  std::array<char, 32> digits{};
  const auto number = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  return finite(parse_number<double>({digits.data(), end}).value_or(NAN));
}

std::optional<Value> element_of(std::uint64_t bits, std::uint32_t datatype) {
  if (datatype == float_type) {
    return float_of(bits);
  }
  return datatype == double_type ? finite(std::bit_cast<double>(bits)) : integer_of(bits, datatype);
}

std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    bits |= std::uint64_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
  }
  return bits;
}

void append_element(std::string& elements, const Value& value) {
  elements += elements.empty() ? "" : ",";
  append_json(elements, value);
  if (elements.size() > limits::value_bytes) {
    throw Rejection(Outcome::value_too_large);
  }
}

bool append_numbers(std::string& elements, std::string_view bytes, std::uint32_t datatype) {
  const std::size_t size = bytes_in(datatype);
  if (bytes.size() % size != 0) {
    return false;
  }
  for (; !bytes.empty(); bytes.remove_prefix(size)) {
    const std::optional<Value> element = element_of(little_endian(bytes.substr(0, size)), datatype);
    if (!element) {
      return false;
    }
    append_element(elements, *element);
  }
  return true;
}

bool append_booleans(std::string& elements, std::string_view bytes) {
  constexpr std::size_t count_bytes = 4;
  const std::uint64_t count = little_endian(bytes.substr(0, count_bytes));
  if (bytes.size() < count_bytes + (count + 7) / 8) {
    return false;
  }
  for (std::size_t i = 0; i < count; ++i) {
    const auto byte = static_cast<unsigned char>(bytes[count_bytes + i / 8]);
    append_element(elements, (byte & (0x80U >> (i % 8))) != 0);
  }
  return true;
}

bool append_strings(std::string& elements, std::string_view bytes) {
  for (std::size_t end = 0; (end = bytes.find('\0')) != std::string_view::npos;) {
    append_element(elements, checked_text(bytes.substr(0, end)));
    bytes.remove_prefix(end + 1);
  }
  return bytes.empty();
}

std::optional<Value> array_of(std::string_view bytes, std::uint32_t datatype, Fields& fields) {
  std::string elements;
  bool complete = false;
  if (datatype >= int8_array && datatype <= double_array) {
    complete = append_numbers(elements, bytes, datatype - int8_array + int8_type);
  } else if (datatype == date_time_array) {
    complete = append_numbers(elements, bytes, uint64_type);
  } else if (datatype == boolean_array) {
    complete = append_booleans(elements, bytes);
  } else if (datatype == string_array) {
    complete = append_strings(elements, bytes);
  }
  if (!complete) {
    return std::nullopt;
  }
  return JsonArray{fields.keep({"[", elements, "]"})};
}

}  // namespace

std::string_view checked_text(std::string_view text) {
  if (!is_valid_utf8(text)) {
    throw Rejection("a metric's name or text is not valid UTF-8");
  }
  return text;
}

std::optional<Value> value_of(const Metric& metric, std::uint32_t datatype, Fields& fields) {
  switch (metric.slot) {
    case Slot::int32:
    case Slot::int64:
      return integer_of(metric.bits, datatype);
    case Slot::float32:
      return element_of(metric.bits, float_type);
    case Slot::float64:
      return element_of(metric.bits, double_type);
    case Slot::boolean:
      return metric.bits != 0;
    case Slot::string:
      return checked_text(metric.bytes);
    case Slot::bytes:
      return array_of(metric.bytes, datatype, fields);
    default:
      return std::nullopt;
  }
}

}  // namespace edgestate::decode::sparkplug
