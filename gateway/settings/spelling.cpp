#include "gateway/settings/spelling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "gateway/core/text.hpp"

namespace edgestate {
namespace {

/// How many insertions, deletions, changes and swaps of neighbours turn one word into the other.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= from.size(); ++i) {
    std::swap(two_above, above);
    std::swap(above, row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t change = from[i - 1] == to[j - 1] ? 0 : 1;
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + change});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

/// Whether one word starts or ends the other, as with "user" and "username", or "broker_url" and
/// "url".
bool one_is_part_of_other(std::string_view a, std::string_view b) {
  if (a.size() > b.size()) {
    std::swap(a, b);
  }
  return a.size() >= 3 && (b.starts_with(a) || b.ends_with(a));
}

}  // namespace

std::string in_quotes(std::string_view text) {
  return fmt::format("\"{}\"", printable(text, 80));
}

std::optional<std::string_view> nearest_spelling(std::string_view word,
                                                 std::span<const std::string_view> candidates) {
  const std::string typed = lower_case(word.substr(0, 64));
  std::optional<std::string_view> nearest;
  std::size_t least = 0;
  for (const std::string_view candidate : candidates) {
    const std::size_t distance = edit_distance(typed, candidate);
    const bool close =
        distance <= (candidate.size() + 1) / 3 || one_is_part_of_other(typed, candidate);
    if (close && (!nearest || distance < least)) {
      nearest = candidate;
      least = distance;
    }
  }
  return nearest;
}

std::string suggest(std::string_view word, std::span<const std::string_view> candidates) {
  if (const auto nearest = nearest_spelling(word, candidates)) {
    return fmt::format("did you mean \"{}\"?", *nearest);
  }
  return fmt::format("use one of: {}", fmt::join(candidates, ", "));
}

}  // namespace edgestate
