#pragma once

#include <optional>
#include <string_view>

#include "storage/live/time.hpp"

namespace edgestate::decode {

/// RFC 3339, also with a space for the `T` and an offset without its colon. Text with no zone
/// names no instant, and gives none.
std::optional<WallTime> parse_date_time(std::string_view text);

/// Digits with an optional fraction, as a number.
std::optional<double> parse_unix_number(std::string_view text);

/// A count too large for any date gives a date that is far off, and never overflows.
WallTime from_unix_seconds(double seconds);
WallTime from_unix_milliseconds(double milliseconds);
/// Tells seconds, milliseconds, microseconds and nanoseconds apart by size.
WallTime from_unix_any_unit(double count);

}  // namespace edgestate::decode
