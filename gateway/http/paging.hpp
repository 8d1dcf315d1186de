#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gateway/http/exchange.hpp"

/// The `limit` and `cursor` parameters of lists. A bad one throws a 400 that names it.
namespace edgestate::http {

std::size_t page_size(const Request& request);

/// Where a page ended. In a URL it needs no escaping.
struct PageCursor {
  std::vector<std::int64_t> numbers;
  std::string id;

  std::string text() const;
};

/// None if the request has none. Each route's cursors have a fixed count of numbers.
std::optional<PageCursor> page_cursor(const Request& request, std::size_t numbers);

}  // namespace edgestate::http
