#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace edgestate {

/// The keys that a part reads in one table. Several parts may share a table.
struct TableKeys {
  /// Such as "mqtt", or "source.items" for a table inside another.
  std::string_view table;
  std::vector<std::string_view> keys;
  /// Written `[[table]]`.
  bool repeats = false;
};

using PartKeys = std::vector<TableKeys>;

/// Every key that the file may have.
class KnownKeys {
 public:
  void add(const PartKeys& part);

  /// The keys of a table; "" is the top of the file. There are none for what is not a table, or is
  /// one whose keys the user chooses.
  std::span<const std::string_view> of(std::string_view table) const;

  /// What to tell someone who wrote `key` in `table`, which does not have it.
  std::string advice(std::string_view table, std::string_view key) const;

 private:
  std::vector<std::string_view> top_;
  std::vector<TableKeys> tables_;
};

/// Collects the keys whose values differ between two configurations.
struct ChangedKeys {
  std::vector<std::string_view> keys;

  template <typename Value>
  void compare(std::string_view key, const Value& before, const Value& after) {
    if (before != after) {
      keys.push_back(key);
    }
  }
};

}  // namespace edgestate
