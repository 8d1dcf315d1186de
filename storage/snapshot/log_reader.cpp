#include "storage/snapshot/log_reader.hpp"

#include <fcntl.h>
#include <sqlite3.h>
#include <xxhash.h>

#include <algorithm>
#include <random>
#include <tuple>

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

}  // namespace

LogReader::LogReader(const std::filesystem::path& path) : path_(path) {
  open_checked(path, O_RDONLY);
  if (const auto size = std::filesystem::file_size(path); size < least_sqlite_page) {
    // SQLite would take a single byte for an empty database.
    damage_ = size == 0 ? std::nullopt : std::optional<std::string>("it is too short");
    return;
  }
  if (survive([&] { use(open_for_reading(std::filesystem::canonical(path))); }) ||
      use_mended_copy()) {
    read_boots();
    index_log();
  }
}

bool LogReader::use_mended_copy() {
  mended_ = read_with_new_first_page(path_);
  return !mended_.empty() && survive([this] {
    Database database(":memory:", SQLITE_OPEN_READWRITE, nullptr);
    const auto size = static_cast<sqlite3_int64>(mended_.size());
    sqlite3_deserialize(database.handle(), "main", mended_.data(), size, size,
                        SQLITE_DESERIALIZE_READONLY);
    database.execute("PRAGMA writable_schema = ON; PRAGMA cell_size_check = ON");
    use(std::move(database));
  });
}

void LogReader::use(Database opened) {
  Database& database = database_.emplace(std::move(opened));
  check_identity(path_, static_cast<std::uint32_t>(database.integer("PRAGMA application_id")),
                 static_cast<std::uint32_t>(database.integer("PRAGMA user_version")));
  find_row_.emplace(database, "SELECT * FROM log WHERE number = ?");
  find_names_.emplace(database, "SELECT names, checksum FROM field_sets WHERE number = ?");
}

bool LogReader::survive(const std::function<void()>& work) {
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

void LogReader::note_damage(const std::string& cause) {
  if (!damage_) {
    damage_ = cause;
  }
}

/// `sql` selects, in order, the rows whose number is above its parameter. `visit` returns whether a
/// row is intact.
void LogReader::scan(const char* sql, const std::function<bool(const Statement&)>& visit) {
  std::int64_t position = 0;
  std::int64_t skipped = 0;
  const auto read_on = [&] {
    Statement rows(*database_, sql);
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

void LogReader::read_boots() {
  scan("SELECT * FROM boots WHERE number > ? ORDER BY number", [this](const Statement& found) {
    if (found.integer(5) != checksum_.of(found.integer(0), found.text(1), found.integer(2),
                                         found.integer(3), found.integer(4))) {
      return false;
    }
    boots_[found.integer(0)] = {.id = std::string(found.text(1)),
                                .started = BootTime{Duration{found.integer(2)}},
                                .wall_offset = Duration{found.integer(3)},
                                .synchronised = found.integer(4) != 0};
    return true;
  });
}

const Boot* LogReader::boot(std::int64_t number) const {
  const auto found = boots_.find(number);
  return found == boots_.end() ? nullptr : &found->second;
}

bool LogReader::load_row(const Statement& found) {
  row_.device = found.text(1);
  row_.at = found.integer(3);
  row_.values = found.text(5);
  row_.times = found.text(6);
  row_.facts = found.text(7);
  return found.integer(8) == checksum_.of(found.integer(0), row_.device, found.integer(2), row_.at,
                                          found.integer(4), row_.values, row_.times, row_.facts);
}

void LogReader::index_log() {
  // A hash stands in for the id, so that the index takes 16 bytes a row.
  struct Mention {
    std::uint64_t device;
    std::uint64_t number : 63;
    std::uint64_t removed : 1;
  };
  std::vector<Mention> mentions;
  const std::uint64_t seed = std::random_device{}();
  scan("SELECT * FROM log WHERE number > ? ORDER BY number", [&](const Statement& found) {
    if (!load_row(found)) {
      return false;
    }
    const auto number = static_cast<std::uint64_t>(found.integer(0));
    if (!mentions.empty() && number > mentions.back().number + 1) {
      lost_rows_ += number - mentions.back().number - 1;
      note_damage("rows are missing");
    }
    mentions.push_back({XXH3_64bits_withSeed(row_.device.data(), row_.device.size(), seed),
                        number & INT64_MAX, row_.values.empty()});
    log_bytes_ += row_.stored_bytes();
    return true;
  });

  std::ranges::sort(mentions, [](const Mention& left, const Mention& right) {
    return left.device != right.device ? left.device < right.device : left.number > right.number;
  });
  mentions.erase(std::ranges::unique(mentions, {}, &Mention::device).begin(), mentions.end());
  for (const Mention& latest : mentions) {
    if (latest.removed == 0) {
      latest_rows_.push_back(static_cast<std::int64_t>(latest.number));
    }
  }
  std::ranges::sort(latest_rows_);
}

bool LogReader::load_names(std::int64_t field_set) {
  if (field_set == names_of_) {
    return true;
  }
  if (field_set == 0) {
    row_.names = "[]";
  } else if (find_names_->with(field_set).step() &&
             find_names_->integer(1) == checksum_.of(field_set, find_names_->text(0))) {
    row_.names = find_names_->text(0);
  } else {
    return false;
  }
  names_of_ = field_set;
  return true;
}

LogReader::Entry* LogReader::read(std::int64_t number) {
  bool intact = false;
  survive([&] {
    intact = find_row_->with(number).step() && load_row(*find_row_) &&
             load_names(find_row_->integer(4)) && decoder_.decode(row_, entry_.device);
  });
  if (!intact) {
    ++lost_rows_;
    note_damage("a row cannot be decoded");
    return nullptr;
  }
  entry_.boot = find_row_->integer(2);
  entry_.bytes = row_.stored_bytes();
  return &entry_;
}

}  // namespace edgestate::snapshot
