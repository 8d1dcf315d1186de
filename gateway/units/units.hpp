#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "storage/live/settings.hpp"

namespace edgestate {

/// What `parse_duration` and `parse_size` take, worded to follow "is not" in an error.
inline constexpr std::string_view a_duration = "a duration such as 250ms, 90s, 5m, 1h30m or 7d";
inline constexpr std::string_view a_size = "a size such as 512KiB, 64MiB or 1GiB";

/// "1h30m", "1.5 Hours", or a number of seconds. From zero to `forever`.
std::optional<Duration> parse_duration(std::string_view text);

/// "64MiB", "64 mb" or "64m", all powers of 1024, or a number of bytes. At most 2^53.
std::optional<std::uint64_t> parse_size(std::string_view text);

/// The shortest exact spellings, which the parsers read back: "1h30m", "64MiB".
std::string format_duration(Duration length);
std::string format_size(std::uint64_t bytes);

/// Such as "15m", "while_online" or "auto, from 26h".
std::string format_ttl(Ttl ttl);

}  // namespace edgestate
