#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "storage/snapshot/database.hpp"
#include "storage/snapshot/format.hpp"

namespace edgestate::snapshot {

/// A connection that writes to the file. After a `DatabaseError` it is good only for destroying,
/// which rolls back.
class LogWriter {
 public:
  /// Gives an empty file its schema, and upgrades one of an earlier format.
  LogWriter(const std::string& path, const char* vfs);

  /// Starts a transaction. With `replace`, its rows take the place of all that the log holds.
  void begin(const Boot& boot, bool replace);
  void append(const Row& row);
  void write(const RecordRow& record);
  void delete_records();
  /// For the streams, within the transaction.
  Database& database() { return database_; }
  /// Returns about how many bytes the transaction added to the log. The file shrinks if it has more
  /// than `most_free_share` free pages for each one in use.
  std::uint64_t commit(double most_free_share);

  /// Deletes some of the oldest history, and gives its room back to the disk. Returns the size of
  /// the streams before and after.
  std::pair<std::uint64_t, std::uint64_t> shed_history();

  std::uint64_t file_bytes() { return database_.integer("PRAGMA page_count") * page_size_; }
  std::uint64_t free_bytes() { return database_.integer("PRAGMA freelist_count") * page_size_; }
  /// What the WAL holds that is not checkpointed.
  std::uint64_t wal_bytes() const { return wal_pages_ * page_size_; }
  /// Checkpoints the WAL if it holds at least `least_bytes`. Returns false if a reader blocks that.
  bool checkpoint(std::uint64_t least_bytes);
  /// Makes closing leave the file and its WAL as they are.
  void abandon();

 private:
  static unsigned pages_to_give_back(void* writer, const char* name, unsigned pages,
                                     unsigned free_pages, unsigned page_size);

  void record_boot(const Boot& boot);
  std::int64_t field_set_of(const std::string& names);

  Database database_;
  std::uint64_t page_size_;
  Statement insert_row_;
  Statement insert_field_set_;
  Statement replace_record_;
  Statement delete_record_;
  Checksum checksum_;
  /// The row numbers of field sets already written, by a 128-bit hash of the names, which can be
  /// long.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::int64_t> field_sets_;
  std::int64_t last_row_ = 0;
  std::int64_t last_field_set_ = 0;
  std::int64_t boot_ = 0;
  std::uint64_t appended_bytes_ = 0;
  int wal_pages_ = 0;
  double most_free_share_ = 1;
  bool shedding_ = false;
};

}  // namespace edgestate::snapshot
