#include "storage/snapshot/file_reader.hpp"

#include <fcntl.h>
#include <sqlite3.h>

#include <utility>

#include "storage/snapshot/first_page.hpp"
#include "storage/snapshot/snapshot_file.hpp"
#include "storage/snapshot/snapshotter.hpp"

namespace edgestate::snapshot {
namespace {

// No file reaches this many rows, so a search for intact ones can end here.
constexpr std::int64_t highest_row = std::int64_t{1} << 56;
constexpr std::uintmax_t least_sqlite_page = 512;

std::string uri_of(const std::filesystem::path& path) {
  std::string uri = "file://";
  for (const char letter : path.native()) {
    if (letter == '%') {
      uri += "%25";
    } else if (letter == '?') {
      uri += "%3f";
    } else if (letter == '#') {
      uri += "%23";
    } else {
      uri += letter;
    }
  }
  return uri;
}

Database start_reading(const std::string& uri, const char* vfs, const std::string& locking) {
  Database database(uri, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, vfs);
  sqlite3_db_config(database.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  // With writable_schema, SQLite reads on in a file that was cut short or has a damaged view.
  database.execute("PRAGMA locking_mode = " + locking +
                   "; PRAGMA writable_schema = ON; PRAGMA cell_size_check = ON;"
                   "PRAGMA cache_size = -512; BEGIN; PRAGMA schema_version");
  return database;
}

}  // namespace

Database open_for_reading(const std::filesystem::path& path) {
  const std::string uri = uri_of(path);
  if (!std::filesystem::exists(companion(path, "-wal"))) {
    // Nobody is writing. An ordinary connection would leave a WAL behind, perhaps as another user.
    return start_reading(uri + "?immutable=1", nullptr, "NORMAL");
  }
  try {
    return start_reading(uri, nullptr, "NORMAL");
  } catch (const DatabaseError&) {
    // A full or read-only disk has no room for the WAL's shared index. This keeps it in memory.
    return start_reading(uri, "unix-none", "EXCLUSIVE");
  }
}

FileReader::FileReader(const std::filesystem::path& path) : path_(path) {
  open_checked(path, O_RDONLY);
  if (const auto size = std::filesystem::file_size(path); size < least_sqlite_page) {
    // SQLite would take a single byte for an empty database.
    damage_ = size == 0 ? std::nullopt : std::optional<std::string>("it is too short");
    return;
  }
  if (!survive([&] { use(open_for_reading(std::filesystem::canonical(path))); })) {
    use_mended_copy();
  }
}

void FileReader::use_mended_copy() {
  mended_ = read_with_new_first_page(path_);
  if (mended_.empty()) {
    return;
  }
  survive([this] {
    Database database(":memory:", SQLITE_OPEN_READWRITE, nullptr);
    const auto size = static_cast<sqlite3_int64>(mended_.size());
    sqlite3_deserialize(database.handle(), "main", mended_.data(), size, size,
                        SQLITE_DESERIALIZE_READONLY);
    database.execute("PRAGMA writable_schema = ON; PRAGMA cell_size_check = ON");
    use(std::move(database));
  });
}

void FileReader::use(Database opened) {
  Database& database = database_.emplace(std::move(opened));
  const auto version = static_cast<std::uint32_t>(database.integer("PRAGMA user_version"));
  check_identity(path_, static_cast<std::uint32_t>(database.integer("PRAGMA application_id")),
                 version);
  // Compiling these fails if the schema has lost a table.
  const Statement devices(database, "SELECT 1 FROM boots, field_sets, log");
  if (version >= 2) {
    const Statement rest(database, "SELECT 1 FROM records, outage_log, bucket_log, stream_size");
  }
  version_ = version;
}

bool FileReader::survive(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const DatabaseError& error) {
    if (!error.corrupt() && !error.unreadable()) {
      throw SnapshotError("cannot read " + path_.string() + ": " + error.what() +
                          "; check the disk, and this user's access to the file and its folder");
    }
    note_damage(error.what());
    return false;
  }
}

void FileReader::note_damage(const std::string& cause) {
  if (!damage_) {
    damage_ = cause;
  }
}

void FileReader::scan(const std::string& table,
                      const std::function<bool(const Statement&)>& visit) {
  std::int64_t position = 0;
  std::int64_t skipped = 0;
  const auto read_on = [&] {
    Statement rows(*database_, "SELECT * FROM " + table + " WHERE number > ? ORDER BY number");
    rows.with(position);
    while (rows.step()) {
      if (rows.integer(0) > position && visit(rows)) {
        position = rows.integer(0);
        skipped = 0;
      } else {
        note_damage("a row fails its checksum");
      }
    }
  };
  // A damaged page ends a query, but a new one can start beyond it. Strides grow with the gap.
  while (!survive(read_on) && position < highest_row) {
    const std::int64_t stride = 1 + skipped / 64;
    position += stride;
    skipped += stride;
  }
}

}  // namespace edgestate::snapshot
