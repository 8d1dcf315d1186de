#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "storage/snapshot/database.hpp"
#include "storage/snapshot/format.hpp"

namespace edgestate::snapshot {

/// A connection that appends to the log. After a `DatabaseError` it is good only for destroying,
/// which rolls back.
class LogWriter {
 public:
  /// Gives an empty file its schema.
  LogWriter(const std::string& path, const char* vfs);

  /// Starts a transaction. With `replace`, its rows take the place of all that the file holds.
  void begin(const Boot& boot, bool replace);
  void append(const Row& row);
  /// Returns about how many bytes the transaction added to the log.
  std::uint64_t commit();

  /// Folds the WAL into the file, if it has grown enough. Returns false if a reader is in the way.
  bool checkpoint();
  /// Makes closing leave the file and its WAL as they are.
  void abandon();

 private:
  void record_boot(const Boot& boot);
  std::int64_t field_set_of(const std::string& names);

  Database database_;
  Statement insert_row_;
  Statement insert_field_set_;
  Checksum checksum_;
  /// By a 128-bit hash of the names, which can be long.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::int64_t> field_sets_;
  std::int64_t last_row_ = 0;
  std::int64_t last_field_set_ = 0;
  std::int64_t boot_ = 0;
  std::uint64_t appended_bytes_ = 0;
  int wal_pages_ = 0;
};

}  // namespace edgestate::snapshot
