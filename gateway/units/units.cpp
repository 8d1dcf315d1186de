#include "gateway/units/units.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>

namespace edgestate {
namespace {

struct Unit {
  std::uint64_t worth;
  std::string_view symbol;
  /// In lower case.
  std::array<std::string_view, 5> spellings;
};

// Largest first.
constexpr std::array time_units{
    Unit{86'400'000, "d", {"d", "day", "days"}},
    Unit{3'600'000, "h", {"h", "hr", "hrs", "hour", "hours"}},
    Unit{60'000, "m", {"m", "min", "mins", "minute", "minutes"}},
    Unit{1'000, "s", {"s", "sec", "secs", "second", "seconds"}},
    Unit{1, "ms", {"ms", "msec", "millisecond", "milliseconds"}},
};
constexpr std::array size_units{
    Unit{std::uint64_t{1} << 40, "TiB", {"t", "ti", "tb", "tib"}},
    Unit{std::uint64_t{1} << 30, "GiB", {"g", "gi", "gb", "gib"}},
    Unit{std::uint64_t{1} << 20, "MiB", {"m", "mi", "mb", "mib"}},
    Unit{std::uint64_t{1} << 10, "KiB", {"k", "ki", "kb", "kib"}},
    Unit{1, "B", {"b", "byte", "bytes"}},
};

// Up to here a double holds every whole number.
constexpr double largest_size = 0x1p53;

struct Quantity {
  double number = 0;
  /// None if the number stands alone.
  const Unit* unit = nullptr;
};

void skip_spaces(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
}

std::string take_lower_case_word(std::string_view& text) {
  std::string word;
  for (; !text.empty(); text.remove_prefix(1)) {
    const char lower = static_cast<char>(text.front() | 0x20);
    if (lower < 'a' || lower > 'z') {
      break;
    }
    word += lower;
  }
  return word;
}

/// Takes a number, its unit and the spaces around them off the front of `text`.
std::optional<Quantity> take_quantity(std::string_view& text, std::span<const Unit> units) {
  skip_spaces(text);
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  const char* const digits_end = digits.data() + digits.size();
  Quantity quantity;
  const auto [end, error] = std::from_chars(digits.data(), digits_end, quantity.number);
  if (error != std::errc{} || end != digits_end) {
    return std::nullopt;
  }
  text.remove_prefix(digits.size());
  skip_spaces(text);
  const std::string word = take_lower_case_word(text);
  skip_spaces(text);
  if (word.empty()) {
    return quantity;
  }
  for (const Unit& unit : units) {
    if (std::ranges::find(unit.spellings, word) != unit.spellings.end()) {
      quantity.unit = &unit;
      return quantity;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Duration> parse_duration(std::string_view text) {
  double milliseconds = 0;
  const Unit* previous = nullptr;
  do {
    const auto part = take_quantity(text, time_units);
    if (!part) {
      return std::nullopt;
    }
    if (part->unit == nullptr) {
      // The 30 of "1h30" could be minutes or seconds.
      if (previous != nullptr || !text.empty()) {
        return std::nullopt;
      }
      milliseconds = part->number * 1000;
      break;
    }
    if (previous != nullptr && part->unit->worth >= previous->worth) {
      return std::nullopt;
    }
    previous = part->unit;
    milliseconds += part->number * static_cast<double>(part->unit->worth);
  } while (!text.empty());

  if (milliseconds > static_cast<double>(forever.count())) {
    return std::nullopt;
  }
  return Duration{std::llround(milliseconds)};
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  const auto size = take_quantity(text, size_units);
  if (!size || !text.empty()) {
    return std::nullopt;
  }
  const std::uint64_t worth = size->unit != nullptr ? size->unit->worth : 1;
  const double bytes = size->number * static_cast<double>(worth);
  // A fraction of a byte is a mistake, such as a unit left out.
  if (bytes > largest_size || (worth == 1 && bytes != std::floor(bytes))) {
    return std::nullopt;
  }
  return static_cast<std::uint64_t>(std::llround(bytes));
}

std::string format_duration(Duration length) {
  std::string text;
  auto rest = static_cast<std::uint64_t>(std::max(length, Duration::zero()).count());
  for (const Unit& unit : time_units) {
    if (rest >= unit.worth) {
      text.append(std::to_string(rest / unit.worth)).append(unit.symbol);
      rest %= unit.worth;
    }
  }
  return text.empty() ? "0s" : text;
}

std::string format_size(std::uint64_t bytes) {
  for (const Unit& unit : size_units) {
    if (bytes >= unit.worth && bytes % unit.worth == 0) {
      return std::to_string(bytes / unit.worth).append(unit.symbol);
    }
  }
  return "0B";
}

std::string format_ttl(Ttl ttl) {
  if (ttl.is_while_online()) {
    return "while_online";
  }
  return (ttl.is_learned() ? "auto, from " : "") + format_duration(ttl.length());
}

}  // namespace edgestate
