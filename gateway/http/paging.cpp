#include "gateway/http/paging.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/hex.hpp>
#include <charconv>

#include "gateway/core/numbers.hpp"
#include "gateway/core/text.hpp"
#include "storage/live/time.hpp"

namespace edgestate::http {

std::size_t page_size(const Request& request) {
  constexpr std::size_t usual = 100;
  constexpr std::size_t most = 1000;
  const auto text = request.parameter("limit");
  if (!text) {
    return usual;
  }
  const std::size_t limit = parse_number<std::size_t>(*text).value_or(0);
  if (limit < 1 || limit > most) {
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

}  // namespace edgestate::http
