#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "storage/snapshot/database.hpp"
#include "storage/snapshot/format.hpp"
#include "storage/snapshot/stream_changes.hpp"

namespace edgestate::snapshot {

/// What one transaction is to do to the streams.
struct StreamWork {
  /// For each of `all_streams`.
  std::array<std::vector<SharedEntry>, all_streams.size()> entries;
  WallTime drop_before = WallTime::min();
  std::uint64_t max_bytes = UINT64_MAX;
  /// The most bytes to free in this transaction, as deleting writes about as much as it frees.
  std::uint64_t most_freed_bytes = 0;
};

/// Changes the streams' tables within one transaction, and keeps count of the pages that they take.
/// Nothing else may change the file between making this and `record_size`.
class StreamTables {
 public:
  explicit StreamTables(Database& database);

  void write(const StreamWork& work);
  /// Deletes what has expired or does not fit. Returns false if some is left for another time.
  bool trim(const StreamWork& work);
  /// Adds the intact entries of a damaged file.
  void salvage(const std::filesystem::path& damaged);
  std::uint64_t bytes();
  /// Saves the streams' size in the `stream_size` table, and returns it in bytes.
  std::uint64_t record_size();

 private:
  std::int64_t used_pages();
  bool delete_expired(const std::string& table, WallTime date);
  bool delete_oldest(const std::string& table, const std::string& condition);
  bool thin_outages(double share);

  Database& database_;
  Checksum checksum_;
  std::uint64_t page_size_;
  std::int64_t recorded_pages_ = 0;
  /// The pages in use that are not the streams'.
  std::int64_t other_pages_ = 0;
  std::uint64_t bytes_at_start_ = 0;
  /// No subject is left that has many more outages than the rest.
  bool outages_are_even_ = false;
};

/// Passes the file's entries for the query to `read`. A damaged one throws `DatabaseError`.
void read_stream(Database& database, const StreamQuery& query, MergedRead& read);

}  // namespace edgestate::snapshot
