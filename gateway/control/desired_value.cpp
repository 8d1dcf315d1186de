#include "gateway/control/desired_value.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "gateway/control/json.hpp"
#include "gateway/core/json_writer.hpp"

namespace edgestate::control {
namespace {

bool share_a_branch(const DesiredValue& one, const DesiredValue& other) {
  const auto [in_one, in_other] = std::ranges::mismatch(one.path, other.path);
  return in_one == one.path.end() || in_other == other.path.end();
}

/// The values all have the same first `depth` keys.
void append_nested(std::string& out, std::span<const DesiredValue> values, std::size_t depth) {
  out += '{';
  while (!values.empty()) {
    const DesiredValue& first = values.front();
    std::size_t count = 1;
    while (count < values.size() && values[count].path.at(depth) == first.path.at(depth)) {
      ++count;
    }
    out += json_string(first.path.at(depth)) + ':';
    if (first.path.size() == depth + 1) {
      out += first.json;
    } else {
      append_nested(out, values.first(count), depth + 1);
    }
    values = values.subspan(count);
    out += values.empty() ? "" : ",";
  }
  out += '}';
}

}  // namespace

std::string DesiredValue::name() const {
  return fmt::format("{}", fmt::join(path, "."));
}

void merge_values(DesiredValues& held, const DesiredValues& added) {
  std::set<std::string> names;
  DesiredValues merged;
  for (const DesiredValue& value : added) {
    if (names.insert(value.name()).second) {
      merged.push_back(value);
    }
  }
  for (DesiredValue& old : held) {
    const auto clashes = [&](const DesiredValue& value) {
      return share_a_branch(old, value);
    };
    if (!names.contains(old.name()) && std::ranges::none_of(added, clashes)) {
      merged.push_back(std::move(old));
    }
  }
  std::ranges::sort(merged, {}, &DesiredValue::path);
  held = std::move(merged);
}

void withdraw_values(DesiredValues& held, std::span<const std::string> names) {
  std::erase_if(held, [names](const DesiredValue& value) {
    const std::string own = value.name() + '.';
    return std::ranges::any_of(names, [&own](const std::string& name) {
      return own.starts_with(name) && own[name.size()] == '.';
    });
  });
}

std::string payload_of(std::span<const DesiredValue> values) {
  std::string payload;
  append_nested(payload, values, 0);
  return payload;
}

}  // namespace edgestate::control
