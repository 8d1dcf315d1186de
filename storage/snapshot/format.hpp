#pragma once

// Version 1 of the file, as docs/snapshots.md specifies it. Released files must open for ever.

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/live/time.hpp"

namespace edgestate::snapshot {

inline constexpr std::uint32_t application_id = 0x45646753;  // "EdgS"
inline constexpr std::uint32_t format_version = 1;
inline constexpr std::size_t page_bytes = 4096;

class Database;

/// Gives an empty database its identity, tables and view, in one transaction.
void create_schema(Database& database);

/// One run of the boot clock, and how it stands to the date.
struct Boot {
  std::string id;
  /// When a gateway first used the file in this boot.
  BootTime started;
  Duration wall_offset{};
  bool synchronised = false;

  friend bool operator==(const Boot&, const Boot&) = default;
};

/// A device as the log holds it. All but `device` and `at` is JSON, where empty stands for NULL.
struct Row {
  std::string device;
  /// The boot time that the row's other times count from.
  std::int64_t at = 0;
  std::string names;
  /// Empty if the device was removed.
  std::string values;
  std::string times;
  std::string facts;

  /// About what it takes in the file, without the names, which rows share.
  std::size_t stored_bytes() const;
};

/// A keyed record as the file holds it. An empty `kind` deletes the row.
struct RecordRow {
  std::int64_t number = 0;
  std::string kind;
  std::string key;
  std::string value;
};

/// SQLite does not notice a changed byte inside a row, so each row carries a checksum.
class Checksum {
 public:
  template <typename... Columns>
  std::int64_t of(const Columns&... columns) {
    text_.clear();
    (add(columns), ...);
    return digest();
  }

 private:
  void add(std::int64_t number);
  void add(std::string_view text);
  std::int64_t digest() const;

  std::string text_;
};

}  // namespace edgestate::snapshot
