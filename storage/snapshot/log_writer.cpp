#include "storage/snapshot/log_writer.hpp"

#include <sqlite3.h>
#include <xxhash.h>

#include <algorithm>

#include "storage/snapshot/checkpoint_plan.hpp"
#include "storage/snapshot/snapshot_file.hpp"
#include "storage/snapshot/snapshotter.hpp"
#include "storage/snapshot/stream_tables.hpp"

namespace edgestate::snapshot {
namespace {

// History is deleted in small transactions: each deleted or moved page goes through the WAL, for
// which a full disk has little room.
constexpr unsigned bytes_shed_at_once = 64 << 10;
// Forgetting a field set only means that it is written again.
constexpr std::size_t most_remembered_sets = 8192;

Database open_for_writing(const std::string& path, const char* vfs) {
  Database database(path, SQLITE_OPEN_READWRITE, vfs);
  sqlite3_db_config(database.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  // Debian's default of secure_delete would overwrite every page that compaction frees.
  database.execute(
      "PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF; PRAGMA cache_size = -128;"
      "PRAGMA journal_size_limit = 2097152; PRAGMA cell_size_check = ON");
  if (database.integer("PRAGMA page_count") == 0) {
    // Before switching to WAL mode, so that the application id is in the main file's header, where
    // `open_checked` reads it.
    create_schema(database);
  }
  const auto version = static_cast<std::uint32_t>(database.integer("PRAGMA user_version"));
  check_identity(path, static_cast<std::uint32_t>(database.integer("PRAGMA application_id")),
                 version);
  database.execute("PRAGMA journal_mode = WAL");
  if (version < format_version) {
    upgrade_schema(database);
  }
  return database;
}

int note_wal_size(void* pages, sqlite3* /*connection*/, const char* /*name*/, int size) {
  *static_cast<int*>(pages) = size;
  return SQLITE_OK;
}

}  // namespace

LogWriter::LogWriter(const std::string& path, const char* vfs)
    : database_(open_for_writing(path, vfs)),
      page_size_(database_.integer("PRAGMA page_size")),
      insert_row_(database_, "INSERT INTO log VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"),
      insert_field_set_(database_, "INSERT INTO field_sets VALUES (?, ?, ?)"),
      replace_record_(database_, "REPLACE INTO records VALUES (?, ?, ?, ?, ?)"),
      delete_record_(database_, "DELETE FROM records WHERE number = ?") {
  sqlite3_db_config(database_.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
  // This also turns automatic checkpoints off.
  sqlite3_wal_hook(database_.handle(), note_wal_size, &wal_pages_);
  sqlite3_autovacuum_pages(database_.handle(), pages_to_give_back, this, nullptr);
}

// SQLite's autovacuum callback. Shrinking the file means moving pages, and the log soon reuses
// those that a compaction frees. So shrink only if the fleet has shrunk or the disk is full.
unsigned LogWriter::pages_to_give_back(void* writer, const char* /*name*/, unsigned pages,
                                       unsigned free_pages, unsigned page_size) {
  const auto& self = *static_cast<const LogWriter*>(writer);
  if (self.shedding_) {
    return std::min(free_pages, 2 * bytes_shed_at_once / page_size);
  }
  const unsigned slack_pages = (4 << 20) / page_size;
  const double most_free = self.most_free_share_ * (pages - free_pages) + slack_pages;
  return free_pages > most_free ? free_pages : 0;
}

void LogWriter::begin(const Boot& boot, bool replace) {
  database_.execute("BEGIN IMMEDIATE");
  appended_bytes_ = 0;
  last_row_ = database_.integer("SELECT max(number) FROM log");
  last_field_set_ = database_.integer("SELECT max(number) FROM field_sets");
  if (replace) {
    database_.execute("DELETE FROM log; DELETE FROM field_sets; DELETE FROM boots");
    field_sets_.clear();
  }
  record_boot(boot);
}

void LogWriter::record_boot(const Boot& boot) {
  Statement find(database_, "SELECT number, checksum FROM boots WHERE id = ?");
  const bool found = find.with(boot.id).step();
  boot_ = found ? find.integer(0) : database_.integer("SELECT max(number) FROM boots") + 1;

  const std::int64_t started = boot.started.time_since_epoch().count();
  const std::int64_t offset = boot.wall_offset.count();
  const std::int64_t synchronised = boot.synchronised ? 1 : 0;
  const std::int64_t checksum = checksum_.of(boot_, boot.id, started, offset, synchronised);
  if (!found || find.integer(1) != checksum) {
    Statement(database_, "REPLACE INTO boots VALUES (?, ?, ?, ?, ?, ?)")
        .with(boot_, boot.id, started, offset, synchronised, checksum)
        .step();
  }
}

std::int64_t LogWriter::field_set_of(const std::string& names) {
  if (names.empty()) {
    return 0;
  }
  if (field_sets_.size() > most_remembered_sets) {
    field_sets_.clear();
  }
  const XXH128_hash_t hash = XXH3_128bits(names.data(), names.size());
  std::int64_t& number = field_sets_[{hash.low64, hash.high64}];
  if (number == 0) {
    number = ++last_field_set_;
    insert_field_set_.with(number, names, checksum_.of(number, names)).step();
    appended_bytes_ += names.size();
  }
  return number;
}

void LogWriter::append(const Row& row) {
  const std::int64_t field_set = field_set_of(row.names);
  const auto insert = [this](const auto&... columns) {
    insert_row_.with(columns..., checksum_.of(columns...)).step();
  };
  insert(++last_row_, row.device, boot_, row.at, field_set, row.values, row.times, row.facts);
  appended_bytes_ += row.stored_bytes();
}

void LogWriter::write(const RecordRow& record) {
  const auto& [number, kind, key, value] = record;
  if (kind.empty()) {
    delete_record_.with(number).step();
  } else {
    replace_record_.with(number, kind, key, value, checksum_.of(number, kind, key, value)).step();
  }
}

void LogWriter::delete_records() {
  database_.execute("DELETE FROM records");
}

std::uint64_t LogWriter::commit(double most_free_share) {
  most_free_share_ = most_free_share;
  database_.execute("COMMIT");
  return appended_bytes_;
}

std::pair<std::uint64_t, std::uint64_t> LogWriter::shed_history() {
  constexpr std::uint64_t step = bytes_shed_at_once;
  database_.execute("BEGIN IMMEDIATE");
  StreamTables streams(database_);
  const std::uint64_t before = streams.bytes();
  streams.trim({.max_bytes = before - std::min(before, step), .most_freed_bytes = step});
  const std::uint64_t after = streams.record_size();
  shedding_ = true;
  database_.execute("COMMIT");
  shedding_ = false;
  return {before, after};
}

bool LogWriter::checkpoint(std::uint64_t least_bytes) {
  if (wal_bytes() < least_bytes) {
    return true;
  }
  const auto run = [this](int mode, int* held, int* copied) {
    const int result = sqlite3_wal_checkpoint_v2(database_.handle(), "main", mode, held, copied);
    if (result != SQLITE_OK && result != SQLITE_BUSY) {
      throw DatabaseError(database_.handle());
    }
    return result == SQLITE_OK;
  };
  int held = 0;
  int copied = 0;
  if (!run(SQLITE_CHECKPOINT_PASSIVE, &held, &copied) || copied < held) {
    return false;
  }
  // Truncate only an oversized WAL. Overwriting one in place saves writes to the file system's
  // journal.
  if (held * page_size_ > 2 * usual_checkpoint_bytes &&
      !run(SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr)) {
    return false;
  }
  wal_pages_ = 0;
  return true;
}

void LogWriter::abandon() {
  sqlite3_db_config(database_.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

}  // namespace edgestate::snapshot
