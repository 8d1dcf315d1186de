#include "gateway/http/past_parameters.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/hex.hpp>
#include <charconv>

#include "gateway/core/text.hpp"
#include "gateway/decode/timestamp.hpp"
#include "gateway/units/units.hpp"

namespace edgestate::http {
namespace {

std::optional<WallTime> time_parameter(const Call& call, std::string_view name) {
  const auto text = call.request.parameter(name);
  if (!text) {
    return std::nullopt;
  }
  if (const auto ago = parse_duration(*text)) {
    return call.services.clock.to_wall(call.now) - *ago;
  }
  // The plus of an offset arrives as a space unless it was escaped.
  std::string date(*text);
  if (const std::size_t space = date.find(' ', sizeof "2026-03-01T"); space != std::string::npos) {
    date[space] = '+';
  }
  if (const auto at = decode::parse_date_time(date)) {
    return at;
  }
  throw Problem(400,
                fmt::format("{} must be a duration such as 7d, or a time with its zone such as "
                            "2026-03-01T10:00:00Z, not \"{}\"",
                            name, printable(*text)));
}

}  // namespace

TimeRange time_range(const Call& call) {
  const TimeRange range{time_parameter(call, "since"), time_parameter(call, "until")};
  if (range.since && range.until && *range.since > *range.until) {
    throw Problem(400, fmt::format("since ({}) is later than until ({})", format_time(*range.since),
                                   format_time(*range.until)));
  }
  return range;
}

std::size_t page_size(const Request& request) {
  constexpr std::size_t usual = 100;
  constexpr std::size_t most = 1000;
  const auto text = request.parameter("limit");
  if (!text) {
    return usual;
  }
  std::size_t limit = 0;
  const char* end = text->data() + text->size();
  if (std::from_chars(text->data(), end, limit).ptr != end || limit < 1 || limit > most) {
    throw Problem(400, fmt::format("limit must be a number from 1 to {}, not \"{}\"", most,
                                   printable(*text)));
  }
  return limit;
}

std::string PageCursor::text() const {
  return fmt::format("{}.{}", fmt::join(numbers, "."), boost::algorithm::hex_lower(id));
}

std::optional<PageCursor> page_cursor(const Request& request, std::size_t numbers) {
  constexpr const char* advice = "cursor must be the \"next\" of an earlier page";
  constexpr std::int64_t largest = 4 * forever.count();
  const auto text = request.parameter("cursor");
  if (!text) {
    return std::nullopt;
  }
  PageCursor cursor{.numbers = std::vector<std::int64_t>(numbers)};
  const char* next = text->data();
  const char* end = next + text->size();
  for (std::int64_t& number : cursor.numbers) {
    const auto [after, error] = std::from_chars(next, end, number);
    if (error != std::errc{} || after == end || *after != '.' || number > largest ||
        number < -largest) {
      throw Problem(400, advice);
    }
    next = after + 1;
  }
  try {
    cursor.id = boost::algorithm::unhex(std::string(next, end));
  } catch (const boost::algorithm::hex_decode_error&) {
    throw Problem(400, advice);
  }
  return cursor;
}

Response unreadable(std::string_view cause) {
  return problem(500, "cannot read the history: " + printable(cause, 1024));
}

}  // namespace edgestate::http
