#include "gateway/decode/timestamp.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "gateway/core/numbers.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {
namespace {

/// In the shape, `9` stands for any digit and `T` for what may part a date from a time.
bool starts_with_shape(std::string_view text, std::string_view shape) {
  return std::ranges::equal(text.substr(0, shape.size()), shape, [](char got, char wanted) {
    if (wanted == '9') {
      return is_digit(got);
    }
    return got == wanted || (wanted == 'T' && (got == 't' || got == ' '));
  });
}

int two_digits(std::string_view text, std::size_t at) {
  return (text[at] - '0') * 10 + (text[at + 1] - '0');
}

/// Takes a fraction of a second off the front, if one is there.
Duration take_fraction(std::string_view& text) {
  Duration fraction{};
  if (starts_with_shape(text, ".9")) {
    text.remove_prefix(1);
    for (int weight = 100; !text.empty() && is_digit(text.front()); weight /= 10) {
      fraction += Duration{(text.front() - '0') * weight};
      text.remove_prefix(1);
    }
  }
  return fraction;
}

std::optional<std::chrono::minutes> parse_zone(std::string_view zone) {
  if (zone == "Z" || zone == "z") {
    return std::chrono::minutes{0};
  }
  if (!zone.starts_with('+') && !zone.starts_with('-')) {
    return std::nullopt;
  }
  const std::string_view offset = zone.substr(1);
  if (!starts_with_shape(offset, offset.size() == 4 ? "9999" : "99:99") || offset.size() > 5) {
    return std::nullopt;
  }
  const int hours = two_digits(offset, 0);
  const int minutes = two_digits(offset, offset.size() - 2);
  if (hours > 23 || minutes > 59) {
    return std::nullopt;
  }
  return std::chrono::minutes{(hours * 60 + minutes) * (zone.front() == '-' ? -1 : 1)};
}

}  // namespace

std::optional<WallTime> parse_date_time(std::string_view text) {
  using namespace std::chrono;
  text = trim(text);
  constexpr std::string_view shape = "9999-99-99T99:99:99";
  if (!starts_with_shape(text, shape)) {
    return std::nullopt;
  }
  const year_month_day date = year{two_digits(text, 0) * 100 + two_digits(text, 2)} /
                              two_digits(text, 5) / two_digits(text, 8);
  const hours hour{two_digits(text, 11)};
  const minutes minute{two_digits(text, 14)};
  const seconds second{two_digits(text, 17)};
  text.remove_prefix(shape.size());
  const Duration fraction = take_fraction(text);
  const std::optional<minutes> zone = parse_zone(text);
  // Second 60 is a leap second.
  if (!zone || !date.ok() || hour > 23h || minute > 59min || second > 60s) {
    return std::nullopt;
  }
  return WallTime{sys_days{date}} + hour + minute + second + fraction - *zone;
}

std::optional<double> parse_unix_number(std::string_view text) {
  text = trim(text);
  const std::size_t point = text.find('.');
  if (!is_digits(text.substr(0, point)) ||
      (point != std::string_view::npos && !is_digits(text.substr(point + 1)))) {
    return std::nullopt;
  }
  return parse_number<double>(text);
}

WallTime from_unix_seconds(double seconds) {
  return from_unix_milliseconds(seconds * 1000);
}

WallTime from_unix_milliseconds(double milliseconds) {
  constexpr double far_off = 1e15;
  return WallTime{Duration{std::llround(std::clamp(milliseconds, -far_off, far_off))}};
}

WallTime from_unix_any_unit(double count) {
  // As seconds this is the year 5138, and as milliseconds 1973. So it goes on for the finer units.
  constexpr double least_milliseconds = 1e11;
  if (count < least_milliseconds) {
    return from_unix_seconds(count);
  }
  for (int finer = 0; finer < 2 && count >= 1000 * least_milliseconds; ++finer) {
    count /= 1000;
  }
  return from_unix_milliseconds(count);
}

}  // namespace edgestate::decode
