#include "gateway/decode/presets/sparkplug/table.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

namespace edgestate::decode::sparkplug {

// The bytes are a header, rows in order of alias, rows in order of name, and the names. They are
// never saved, since a node may renumber its aliases while the gateway is down.
struct MetricTable::Row {
  std::uint64_t alias;
  /// Counted from the first name.
  std::uint32_t name_start;
  std::uint16_t name_size;
  std::uint16_t datatype;
};

namespace {

struct TableHeader {
  std::uint32_t aliases;
  std::uint32_t names;
};

template <typename Item>
void append_raw(std::string& out, const Item* items, std::size_t count) {
  out.append(reinterpret_cast<const char*>(items), count * sizeof(Item));
}

/// The first index from `first` to `end` for which `is_before` is false.
template <typename IsBefore>
std::size_t bisect(std::size_t first, std::size_t end, IsBefore is_before) {
  while (first < end) {
    const std::size_t middle = first + (end - first) / 2;
    if (is_before(middle)) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return first;
}

}  // namespace

std::string MetricTable::pack(const std::vector<Declaration>& declarations) {
  std::string names;
  std::vector<Row> by_alias;
  std::vector<Row> by_name;
  // Backwards, so that the last of equals sorts first.
  for (std::size_t i = declarations.size(); i-- > 0;) {
    const Declaration& declaration = declarations[i];
    const Row row{.alias = declaration.alias.value_or(0),
                  .name_start = static_cast<std::uint32_t>(names.size()),
                  .name_size = static_cast<std::uint16_t>(declaration.name.size()),
                  .datatype = static_cast<std::uint16_t>(std::min<std::uint32_t>(
                      declaration.datatype, std::numeric_limits<std::uint16_t>::max()))};
    names += declaration.name;
    by_name.push_back(row);
    if (declaration.alias) {
      by_alias.push_back(row);
    }
  }
  std::ranges::stable_sort(by_alias, {}, &Row::alias);
  std::ranges::stable_sort(by_name, {}, [&names](const Row& row) {
    return std::string_view(names).substr(row.name_start, row.name_size);
  });

  const TableHeader header{static_cast<std::uint32_t>(by_alias.size()),
                           static_cast<std::uint32_t>(by_name.size())};
  std::string packed;
  append_raw(packed, &header, 1);
  append_raw(packed, by_alias.data(), by_alias.size());
  append_raw(packed, by_name.data(), by_name.size());
  return packed + names;
}

MetricTable::MetricTable(std::string_view packed) {
  if (!packed.empty()) {
    TableHeader header{};
    std::memcpy(&header, packed.data(), sizeof(header));
    packed_ = packed.substr(sizeof(header));
    aliases_ = header.aliases;
    names_ = header.names;
  }
}

void MetricTable::forget_aliases() {
  packed_.remove_prefix(aliases_ * sizeof(Row));
  aliases_ = 0;
}

std::string_view MetricTable::name_of(std::uint64_t alias) const {
  const std::size_t at = bisect(0, aliases_, [&](std::size_t i) { return row(i).alias < alias; });
  return at < aliases_ && row(at).alias == alias ? name_in(row(at)) : "";
}

std::uint32_t MetricTable::datatype_of(std::string_view name) const {
  const std::size_t end = aliases_ + names_;
  const std::size_t at =
      bisect(aliases_, end, [&](std::size_t i) { return name_in(row(i)) < name; });
  return at < end && name_in(row(at)) == name ? row(at).datatype : 0;
}

MetricTable::Row MetricTable::row(std::size_t index) const {
  Row copy{};
  std::memcpy(&copy, packed_.data() + index * sizeof(Row), sizeof(Row));
  return copy;
}

std::string_view MetricTable::name_in(const Row& row) const {
  return packed_.substr((aliases_ + names_) * sizeof(Row) + row.name_start, row.name_size);
}

}  // namespace edgestate::decode::sparkplug
