#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "storage/snapshot/format.hpp"
#include "storage/snapshot/log_writer.hpp"
#include "storage/snapshot/snapshot_file.hpp"
#include "storage/snapshot/snapshotter.hpp"
#include "storage/snapshot/stream_tables.hpp"
#include "storage/snapshot/watched_vfs.hpp"
#include "storage/snapshot/write_meter.hpp"

namespace edgestate::snapshot {

/// A slice of one transaction.
struct Batch {
  /// Set on a snapshot's first batch.
  std::optional<Boot> begins;
  /// With `begins`.
  WriteKind kind = WriteKind::append;
  /// With `begins`: how much history to give up first, as the disk is full.
  std::uint64_t shed_bytes = 0;
  std::vector<RecordRow> records;
  std::vector<Row> rows;
  /// With `commits`.
  std::shared_ptr<const StreamWork> streams;
  bool commits = false;
};

/// A read of a stream, on its way to the disk's thread and back.
struct ReadJob {
  StreamQuery query;
  /// What the file may lack.
  std::vector<SharedEntry> changes;
  std::shared_ptr<StreamReader> reader;
  std::optional<std::string> failure;
  bool found_damage = false;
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
  /// The part of that which carried history over from a corrupt file.
  std::uint64_t salvage_bytes = 0;
  /// What the streams take in the file, if that was seen.
  std::optional<std::uint64_t> stream_bytes;
  bool streams_trimmed = true;
  bool shed_history = false;
};

/// Puts batches on disk, and gets back to a usable file after a failure.
class BatchWriter {
 public:
  /// Throws `SnapshotError` if the file is not this gateway's to use.
  BatchWriter(const std::filesystem::path& path, std::uint64_t max_write_per_day);

  SnapshotFile& file() { return file_; }
  /// The next snapshot will set the file aside first.
  void condemn_file() { corrupt_ = true; }

  /// Returns a result when the batch ends its snapshot, by committing or by failing.
  std::optional<WriteResult> write(const Batch& batch);
  /// It sees only finished transactions, so it can run between the batches of one.
  void read(ReadJob& job);
  /// Rolls back an unfinished snapshot, and folds the WAL into the file if it can.
  void close() { log_.reset(); }

 private:
  bool begin(const Batch& batch);
  bool was_disturbed() const;
  void shed(std::uint64_t bytes);
  void commit(const StreamWork* work);
  void salvage_streams();
  SnapshotFailure explain(const DatabaseError& error);
  void fail(SnapshotFailure failure);

  SnapshotFile file_;
  std::uint64_t checkpoint_bytes_;
  WriteResult result_;
  WriteMeter meter_;
  WatchedVfs vfs_;
  std::optional<LogWriter> log_;
  Boot boot_;
  WriteKind kind_ = WriteKind::append;
  /// As the last snapshot left them.
  std::optional<std::array<FileStamp, 2>> stamps_;
  /// The file may lack what earlier snapshots wrote, until a rewrite succeeds.
  bool incomplete_ = false;
  bool corrupt_ = false;
  bool began_corrupt_ = false;
  unsigned files_set_aside_ = 0;
};

}  // namespace edgestate::snapshot
