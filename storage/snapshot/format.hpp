#pragma once

// The file, as docs/snapshots.md specifies it. Released files must open for ever.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "storage/live/time.hpp"

namespace edgestate::snapshot {

inline constexpr std::uint32_t application_id = 0x45646753;  // "EdgS"
inline constexpr std::uint32_t format_version = 2;
/// The page size of a new file. It is small because each commit rewrites about five pages besides
/// its rows, which is most of what a small fleet writes.
inline constexpr std::size_t page_bytes = 2048;
/// A file of format 1 keeps this page size when it is upgraded.
inline constexpr std::size_t page_bytes_of_format_1 = 4096;

class Database;

/// Gives an empty database its identity, tables and views, in one transaction.
void create_schema(Database& database);
/// The same for any version, but with no views, so that the schema fits the first page.
void create_bare_schema(Database& database, std::uint32_t version, std::size_t page_size);
/// Brings a file of format 1 to format 2, in one transaction. It only adds.
void upgrade_schema(Database& database);

/// One boot of the machine, and how its boot clock maps to the date.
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
  /// About what its numbers and SQLite's headers take.
  static constexpr std::size_t overhead_bytes = 26;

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

enum class WriteKind : std::uint8_t {
  /// Only the saves that a caller waits for, or a backlog of history. Other changes wait.
  partial,
  append,
  /// Rewrites the log to drop outdated rows. If that fails, an append will do instead.
  compaction,
  /// Rewrites every device and record, because the file cannot just be appended to.
  rewrite,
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
    length_ = 0;
    (add(columns), ...);
    return digest();
  }

 private:
  char* room_for(std::size_t bytes);
  void add(std::int64_t number);
  void add(std::optional<std::int64_t> number);
  void add(std::string_view text);
  std::int64_t digest() const;

  /// Only its first `length_` bytes count.
  std::string text_;
  std::size_t length_ = 0;
};

}  // namespace edgestate::snapshot
