#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace edgestate::decode::sparkplug {

/// What a birth says of a metric.
struct Declaration {
  std::string_view name;
  std::optional<std::uint64_t> alias;
  std::uint32_t datatype = 0;
};

/// A birth's declarations, packed for a note so that they can be searched in place. Of a repeated
/// name or alias, the last counts.
class MetricTable {
 public:
  static std::string pack(const std::vector<Declaration>& declarations);

  /// `packed` must outlive it. Empty bytes are an empty table.
  explicit MetricTable(std::string_view packed = {});

  /// Leaves only the datatypes, which go by name.
  void forget_aliases();

  /// Empty if the alias is unknown.
  std::string_view name_of(std::uint64_t alias) const;
  /// 0 if the name is unknown.
  std::uint32_t datatype_of(std::string_view name) const;

 private:
  struct Row;

  Row row(std::size_t index) const;
  std::string_view name_in(const Row& row) const;

  std::string_view packed_;
  std::size_t aliases_ = 0;
  std::size_t names_ = 0;
};

}  // namespace edgestate::decode::sparkplug
