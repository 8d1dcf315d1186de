#include "storage/snapshot/batch_writer.hpp"

#include <sqlite3.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace edgestate::snapshot {
namespace {

// A card that corrupts whatever it is given must not be filled with the remains.
constexpr unsigned most_files_set_aside = 3;

}  // namespace

BatchWriter::BatchWriter(const std::filesystem::path& path)
    : file_(path), vfs_([this](const FileChange& change) {
        result_.written_bytes += meter_.cost_of(change);
        return SQLITE_OK;
      }) {
  // Power was lost while the file was being made. Only a writer can roll that back.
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
    if (batch.begins && !begin(*batch.begins, batch.rewrites)) {
      result_.needs_rewrite = true;
      return std::exchange(result_, {});
    }
    for (const Row& row : batch.rows) {
      log_->append(row);
    }
    if (!batch.commits) {
      return std::nullopt;
    }
    commit();
  } catch (const DatabaseError& error) {
    corrupt_ = error.corrupt();
    fail(explain(error));
  } catch (const std::exception& error) {
    fail({error.what()});
  }
  stamps_ = file_.stamps();
  return std::exchange(result_, {});
}

/// Returns false if the file must be written anew, and this snapshot holds too little for that.
bool BatchWriter::begin(const Boot& boot, bool rewrites) {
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
  log_->begin(boot, rewrites);
  return true;
}

/// SQLite notices none of this, and would go on committing to a WAL that has been deleted.
bool BatchWriter::was_disturbed() const {
  return file_.moved() || (stamps_ && *stamps_ != file_.stamps()) ||
         (log_ && !std::filesystem::exists(companion(file_.path(), "-wal")));
}

void BatchWriter::commit() {
  result_.appended_bytes = log_->commit();
  incomplete_ = false;
  // The snapshot is safe in the WAL, whatever happens from here.
  try {
    if (!log_->checkpoint()) {
      result_.wal_warning = "a reader holds a transaction open on " + file_.path().string() +
                            ", so its WAL grows until that ends";
    }
  } catch (const DatabaseError& error) {
    result_.wal_warning = "snapshots stay in the WAL for now: " + explain(error).cause;
  }
}

/// SQLite's own words are vague, and its errno is often lost, or that of a later call.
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
  // A new connection finds a disk that was mounted again, and assumes nothing of what was written.
  log_.reset();
}

}  // namespace edgestate::snapshot
