#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "storage/snapshot/format.hpp"
#include "storage/snapshot/log_writer.hpp"
#include "storage/snapshot/snapshot_file.hpp"
#include "storage/snapshot/snapshotter.hpp"
#include "storage/snapshot/watched_vfs.hpp"
#include "storage/snapshot/write_meter.hpp"

namespace edgestate::snapshot {

/// A slice of one snapshot.
struct Batch {
  /// Set on a snapshot's first batch.
  std::optional<Boot> begins;
  /// With `begins`: this snapshot holds every device.
  bool rewrites = false;
  std::vector<Row> rows;
  bool commits = false;
};

/// How a snapshot ended.
struct WriteResult {
  std::optional<SnapshotFailure> failure;
  /// The file turned out lost, corrupt or changed by another program. Try a rewrite at once.
  bool needs_rewrite = false;
  /// Why the WAL cannot be folded into the file.
  std::optional<std::string> wal_warning;
  /// What became of a file that turned out to be corrupt.
  std::optional<std::string> corruption_warning;
  std::uint64_t appended_bytes = 0;
  /// All that went to the disk for it.
  std::uint64_t written_bytes = 0;
};

/// Puts batches on disk, and gets back to a usable file after a failure.
class BatchWriter {
 public:
  /// Throws `SnapshotError` if the file is not this gateway's to use.
  explicit BatchWriter(const std::filesystem::path& path);

  SnapshotFile& file() { return file_; }
  /// The next snapshot will set the file aside first.
  void condemn_file() { corrupt_ = true; }

  /// Returns a result when the batch ends its snapshot, by committing or by failing.
  std::optional<WriteResult> write(const Batch& batch);
  /// Rolls back an unfinished snapshot, and folds the WAL into the file if it can.
  void close() { log_.reset(); }

 private:
  bool begin(const Boot& boot, bool rewrites);
  bool was_disturbed() const;
  void commit();
  SnapshotFailure explain(const DatabaseError& error);
  void fail(SnapshotFailure failure);

  SnapshotFile file_;
  WriteResult result_;
  WriteMeter meter_;
  WatchedVfs vfs_;
  std::optional<LogWriter> log_;
  /// As the last snapshot left them.
  std::optional<std::array<FileStamp, 2>> stamps_;
  /// The file may lack what earlier snapshots wrote, until a rewrite succeeds.
  bool incomplete_ = false;
  bool corrupt_ = false;
  bool began_corrupt_ = false;
  unsigned files_set_aside_ = 0;
};

}  // namespace edgestate::snapshot
