#include "storage/snapshot/batch_writer.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "storage/snapshot/file_reader.hpp"

namespace edgestate::snapshot {
namespace {

// A failing SD card may corrupt every new file, and the renamed copies must not fill it.
constexpr unsigned most_files_set_aside = 3;

/// A larger WAL only saves writes, so it must not be what fills the disk.
bool has_room_to_spare(const std::filesystem::path& path, std::uint64_t bytes) {
  std::error_code error;
  const std::filesystem::space_info space = std::filesystem::space(path, error);
  return !error && space.available >= 2 * bytes;
}

}  // namespace

BatchWriter::BatchWriter(const std::filesystem::path& path, std::uint64_t max_write_per_day)
    : file_(path),
      usual_plan_(usual_checkpoints(max_write_per_day)),
      plan_(usual_plan_),
      vfs_([this](const FileChange& change) {
        result_.written_bytes += meter_.cost_of(change);
        return SQLITE_OK;
      }) {
  // A rollback journal means that power was lost while the file was being created. Only a writing
  // connection can roll it back.
  if (std::filesystem::exists(companion(file_.path(), "-journal"))) {
    try {
      const LogWriter recovering(file_.path(), vfs_.name());
    } catch (const DatabaseError& error) {
      corrupt_ = error.corrupt();
    }
  }
}

std::optional<WriteResult> BatchWriter::write(const Batch& batch) {
  try {
    if (batch.begins && !begin(batch)) {
      result_.needs_rewrite = true;
      return std::exchange(result_, {});
    }
    for (const RecordRow& record : batch.records) {
      log_->write(record);
    }
    for (const Row& row : batch.rows) {
      log_->append(row);
    }
    if (!batch.commits) {
      return std::nullopt;
    }
    commit(batch);
  } catch (const DatabaseError& error) {
    corrupt_ = corrupt_ || error.corrupt();
    fail(explain(error));
  } catch (const std::exception& error) {
    fail({error.what()});
  }
  stamps_ = file_.stamps();
  return std::exchange(result_, {});
}

void BatchWriter::read(ReadJob& job) {
  try {
    MergedRead merged(job.query, std::move(job.changes), *job.reader);
    // Until a snapshot has succeeded, the file may be missing, empty or of format 1.
    if (!file_.moved()) {
      Database database = open_for_reading(file_.path());
      if (database.integer("PRAGMA user_version") >= 2) {
        read_stream(database, job.query, merged);
      }
    }
    merged.finish();
  } catch (const DatabaseError& error) {
    job.found_damage = error.corrupt();
    corrupt_ = corrupt_ || error.corrupt();
    job.failure = "cannot read " + file_.path().string() + ": " + error.what();
  } catch (const std::exception& error) {
    job.failure = error.what();
  }
}

/// Returns false if the file must be written anew, and this snapshot holds too little for that.
bool BatchWriter::begin(const Batch& batch) {
  boot_ = *batch.begins;
  kind_ = batch.kind;
  const bool rewrites = kind_ == WriteKind::rewrite;
  began_corrupt_ = corrupt_;
  incomplete_ = incomplete_ || corrupt_ || was_disturbed();
  if (incomplete_ && !rewrites) {
    return false;
  }
  if (incomplete_ && log_) {
    log_->abandon();
    log_.reset();
  }
  if (corrupt_ && !file_.moved()) {
    if (files_set_aside_ == most_files_set_aside) {
      throw SnapshotError(file_.path().string() + " keeps getting corrupted; replace the disk");
    }
    result_.corruption_warning =
        "the snapshot file was corrupt, and is kept as " + file_.set_aside().string();
    ++files_set_aside_;
  }
  corrupt_ = false;
  if (!log_ && file_.moved()) {
    file_.reclaim();
  }
  if (!log_) {
    log_.emplace(file_.path(), vfs_.name());
  }
  shed(batch.shed_bytes);
  log_->begin(boot_, rewrites || kind_ == WriteKind::compaction);
  result_.stream_bytes = StreamTables(log_->database()).bytes();
  if (rewrites) {
    log_->delete_records();
  }
  return true;
}

void BatchWriter::shed(std::uint64_t bytes) {
  for (std::uint64_t freed = 0; freed < bytes;) {
    const auto [before, after] = log_->shed_history();
    result_.stream_bytes = after;
    if (after >= before) {
      return;
    }
    result_.shed_history = true;
    freed += before - after;
    try {
      log_->checkpoint(1);
    } catch (const DatabaseError& error) {
      // The file may have no room yet for what the WAL holds.
      if (error.corrupt()) {
        throw;
      }
    }
  }
}

/// Whether another program has moved, changed or deleted the file or its WAL. SQLite does not
/// notice, and would go on committing to a deleted WAL.
bool BatchWriter::was_disturbed() const {
  return file_.moved() || (stamps_ && *stamps_ != file_.stamps()) ||
         (log_ && !std::filesystem::exists(companion(file_.path(), "-wal")));
}

void BatchWriter::commit(const Batch& batch) {
  std::optional<std::uint64_t> stream_bytes = result_.stream_bytes;
  if (const StreamWork* work = batch.streams.get()) {
    StreamTables streams(log_->database());
    streams.write(*work);
    result_.streams_trimmed = streams.trim(*work);
    stream_bytes = streams.record_size();
  }
  result_.appended_bytes = log_->commit(batch.most_free_share);
  result_.stream_bytes = stream_bytes;
  incomplete_ = false;
  // The snapshot is safe in the WAL, whatever happens from here.
  salvage_streams();
  try {
    if (log_) {
      checkpoint_if_due(batch);
    }
  } catch (const DatabaseError& error) {
    result_.wal_warning = "snapshots stay in the WAL for now: " + explain(error).cause;
  }
}

CheckpointPlan BatchWriter::plan_checkpoints(std::uint64_t room_bytes) {
  if (room_bytes == 0 || !has_room_to_spare(file_.path(), room_bytes)) {
    return usual_plan_;
  }
  const auto less = [](std::uint64_t whole, std::uint64_t part) {
    return whole - std::min(whole, part);
  };
  const std::uint64_t without_history = less(log_->file_bytes(), result_.stream_bytes.value_or(0));
  return checkpoints_for_compactions(less(without_history, log_->free_bytes()),
                                     less(room_bytes, without_history), usual_plan_);
}

void BatchWriter::checkpoint_if_due(const Batch& batch) {
  if (kind_ != WriteKind::partial) {
    plan_ = plan_checkpoints(batch.room_bytes);
  }
  // A save that a caller waits for lets the WAL grow further, so that the checkpoint usually falls
  // to another write.
  const std::uint64_t leeway = plan_.compactions > 0 ? usual_checkpoint_bytes : plan_.wal_bytes / 4;
  if (!log_->checkpoint(plan_.wal_bytes + (batch.is_awaited_save ? leeway : 0))) {
    result_.wal_warning = "a reader holds a transaction open on " + file_.path().string() +
                          ", so its WAL grows until that ends";
  }
  if (plan_.compactions > 0) {
    result_.checkpoint_due = batch.is_awaited_save && log_->wal_bytes() >= plan_.wal_bytes;
    result_.checkpoint_share = std::min(log_->wal_bytes(), plan_.wal_bytes) / plan_.compactions;
  }
}

/// Copies the history from a corrupt file that was set aside; a rewrite cannot restore it, as it is
/// not in memory. It has its own transaction, so that a lack of room cannot fail the snapshot.
void BatchWriter::salvage_streams() {
  const std::optional<std::filesystem::path> damaged = file_.take_set_aside();
  if (!damaged) {
    return;
  }
  const std::uint64_t written_before = result_.written_bytes;
  try {
    log_->begin(boot_, false);
    StreamTables streams(log_->database());
    streams.salvage(*damaged);
    const std::uint64_t bytes = streams.record_size();
    log_->commit(/*most_free_share=*/1);
    result_.stream_bytes = bytes;
    log_->checkpoint(usual_plan_.wal_bytes);
  } catch (const std::exception& error) {
    result_.corruption_warning =
        "the history in " + damaged->string() + " could not be carried over: " + error.what();
    log_.reset();
  }
  result_.salvage_bytes = result_.written_bytes - written_before;
}

/// Adds the real errno to the error. SQLite's message is vague, and its own errno is often lost or
/// comes from a later call.
SnapshotFailure BatchWriter::explain(const DatabaseError& error) {
  int code = vfs_.take_system_code();
  code = code != 0 ? code : file_.write_denial();
  code = code != 0 ? code : error.system_code();
  const std::string detail = code == 0 ? "" : " (" + std::generic_category().message(code) + ")";
  return {.cause = "cannot write " + file_.path().string() + ": " + error.what() + detail,
          .disk_full = error.disk_full() || code == ENOSPC || code == EDQUOT || code == EFBIG};
}

void BatchWriter::fail(SnapshotFailure failure) {
  result_.failure = std::move(failure);
  // If replacing a corrupt file has just failed, another try at once would be an endless loop.
  result_.needs_rewrite = corrupt_ && !began_corrupt_;
  if (log_ && corrupt_) {
    log_->abandon();
  }
  // Reconnect next time: a new connection sees a remounted disk, and has no stale cache.
  log_.reset();
}

}  // namespace edgestate::snapshot
