#include "gateway/settings/keys.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "gateway/core/text.hpp"
#include "gateway/settings/spelling.hpp"

namespace edgestate {

void KnownKeys::add(const PartKeys& part) {
  for (const TableKeys& added : part) {
    const auto known = std::ranges::find(tables_, added.table, &TableKeys::table);
    if (known != tables_.end()) {
      known->keys.insert(known->keys.end(), added.keys.begin(), added.keys.end());
      continue;
    }
    tables_.push_back(added);
    if (added.table.find('.') == std::string_view::npos) {
      top_.push_back(added.table);
    }
  }
}

std::span<const std::string_view> KnownKeys::of(std::string_view table) const {
  if (table.empty()) {
    return top_;
  }
  const auto found = std::ranges::find(tables_, table, &TableKeys::table);
  if (found == tables_.end()) {
    return {};
  }
  return found->keys;
}

std::string KnownKeys::advice(std::string_view table, std::string_view key) const {
  // A heading that is missing, or still commented out, leaves good keys in the wrong table.
  const std::string wanted = lower_case(key);
  std::vector<std::string> homes;
  for (const TableKeys& other : tables_) {
    if (std::ranges::count(top_, other.table) > 0 && std::ranges::count(other.keys, wanted) > 0) {
      homes.push_back(other.repeats ? fmt::format("[[{}]]", other.table)
                                    : fmt::format("[{}]", other.table));
    }
  }
  if (homes.empty()) {
    return suggest(key, of(table));
  }
  std::string advice = fmt::format("it belongs under {}", fmt::join(homes, " or "));
  if (const auto nearest = nearest_spelling(key, of(table))) {
    advice += fmt::format(", or did you mean \"{}\"?", *nearest);
  }
  return advice;
}

}  // namespace edgestate
