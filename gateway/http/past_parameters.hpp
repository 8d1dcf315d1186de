#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/http/routes.hpp"

/// The parameters that the routes about the past share. Each throws a 400 that names the parameter.
namespace edgestate::http {

/// `since` and `until`: each a date, or a duration ago.
struct TimeRange {
  std::optional<WallTime> since;
  std::optional<WallTime> until;
};

TimeRange time_range(const Call& call);

std::size_t page_size(const Request& request);

/// Where a page ended. In a URL it needs no escaping.
struct PageCursor {
  std::vector<std::int64_t> numbers;
  std::string id;

  std::string text() const;
};

/// None if the request has none. Each route's cursors have a fixed count of numbers.
std::optional<PageCursor> page_cursor(const Request& request, std::size_t numbers);

/// The answer to a read of the past that failed.
Response unreadable(std::string_view cause);

}  // namespace edgestate::http
