#pragma once

#include <optional>
#include <string_view>

#include "gateway/http/routes.hpp"

/// The parameters that the routes about the past share. Each throws a 400 that names the parameter.
namespace edgestate::http {

/// `since` and `until`: each a date, or a duration ago.
struct TimeRange {
  std::optional<WallTime> since;
  std::optional<WallTime> until;
};

TimeRange time_range(const Call& call);

/// The answer to a read of the past that failed.
Response unreadable(std::string_view cause);

}  // namespace edgestate::http
