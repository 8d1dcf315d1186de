#include "gateway/http/past_parameters.hpp"

#include <fmt/format.h>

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

Response unreadable(std::string_view cause) {
  return problem(500, "cannot read the history: " + printable(cause, 1024));
}

}  // namespace edgestate::http
