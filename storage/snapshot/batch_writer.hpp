#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "storage/snapshot/checkpoint_plan.hpp"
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
  /// Read only in the first batch.
  WriteKind kind = WriteKind::append;
  /// Read only in the first batch: how much history to delete beforehand, as the disk is full.
  std::uint64_t shed_bytes = 0;
  std::vector<RecordRow> records;
  std::vector<Row> rows;

  // Read only in the last batch, which has `commits` set.
  std::shared_ptr<const StreamWork> streams;
  /// See `LogSize::most_free_share` and `RowSizes::room_for_compactions`.
  double most_free_share = 1;
  std::uint64_t room_bytes = 0;
  /// A caller waits for this write, which should therefore be small.
  bool is_awaited_save = false;
  bool commits = false;
};

/// A stream query that is handed to the writer thread, and comes back with its outcome.
struct ReadJob {
  StreamQuery query;
  /// Entries that may not be on disk yet, to be merged with the file's.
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
  /// Why the WAL cannot be checkpointed.
  std::optional<std::string> wal_warning;
  /// What became of a file that turned out to be corrupt.
  std::optional<std::string> corruption_warning;
  std::uint64_t appended_bytes = 0;
  /// All bytes written to the disk for this snapshot, checkpoints included.
  std::uint64_t written_bytes = 0;
  /// The part of `written_bytes` that copied history from a corrupt file.
  std::uint64_t salvage_bytes = 0;
  /// The part of a later checkpoint that is due to the compactions now in the WAL.
  std::uint64_t checkpoint_share = 0;
  /// The streams' size in the file, if the write got far enough to measure it.
  std::optional<std::uint64_t> stream_bytes;
  /// A large checkpoint was left for the next write that nobody waits for.
  bool checkpoint_due = false;
  bool streams_trimmed = true;
  bool shed_history = false;
};

/// Puts batches on disk, and gets back to a usable file after a failure.
class BatchWriter {
 public:
  /// Throws `SnapshotError` if the file is not this gateway's to use.
  BatchWriter(const std::filesystem::path& path, std::uint64_t max_write_per_day);

  SnapshotFile& file() { return file_; }
  /// Marks the file as corrupt, so that the next snapshot renames it and starts a new one.
  void condemn_file() { corrupt_ = true; }

  /// Returns a result when the batch ends its snapshot, by committing or by failing.
  std::optional<WriteResult> write(const Batch& batch);
  /// Runs a read on a connection of its own. It sees only committed data, so it can run between the
  /// batches of a snapshot.
  void read(ReadJob& job);
  /// Rolls back an unfinished snapshot, and checkpoints the WAL if it can.
  void close() { log_.reset(); }

 private:
  bool begin(const Batch& batch);
  bool was_disturbed() const;
  void shed(std::uint64_t bytes);
  void commit(const Batch& batch);
  CheckpointPlan plan_checkpoints(std::uint64_t room_bytes);
  void checkpoint_if_due(const Batch& batch);
  void salvage_streams();
  SnapshotFailure explain(const DatabaseError& error);
  void fail(SnapshotFailure failure);

  SnapshotFile file_;
  CheckpointPlan usual_plan_;
  CheckpointPlan plan_;
  WriteResult result_;
  WriteMeter meter_;
  WatchedVfs vfs_;
  std::optional<LogWriter> log_;
  Boot boot_;
  WriteKind kind_ = WriteKind::append;
  /// The stamps of the file and its WAL after the last snapshot, to detect changes by other
  /// programs.
  std::optional<std::array<FileStamp, 2>> stamps_;
  /// The file may lack what earlier snapshots wrote, until a rewrite succeeds.
  bool incomplete_ = false;
  bool corrupt_ = false;
  bool began_corrupt_ = false;
  unsigned files_set_aside_ = 0;
};

}  // namespace edgestate::snapshot
