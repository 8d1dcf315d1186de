#include "storage/snapshot/stream_tables.hpp"

#include <algorithm>
#include <functional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "storage/snapshot/file_reader.hpp"

namespace edgestate::snapshot {
namespace {

// Few enough that a step frees little more than it must.
constexpr int entries_deleted_at_once = 16;
// A subject with no more outages than this loses them only in order of age, with all the others.
constexpr std::int64_t ordinary_outages = 16;
// Past this many matches, `rare_matches` gives up: they are common enough for a read in key order
// to fill a page of results soon.
constexpr std::size_t most_rare_matches = 2048;

std::string table_of(Stream stream) {
  return stream == Stream::buckets ? "bucket_log" : "outage_log";
}

std::int64_t unix_ms(WallTime date) {
  return date.time_since_epoch().count();
}

std::optional<std::int64_t> end_of(const StreamEntry& entry) {
  return entry.to ? std::optional(unix_ms(*entry.to)) : std::nullopt;
}

std::int64_t checksum_of(Checksum& checksum, std::int64_t number, const StreamEntry& entry) {
  return checksum.of(number, entry.key.subject, unix_ms(entry.key.from), end_of(entry), entry.body);
}

/// Returns whether the row is intact.
bool load_entry(const Statement& row, Checksum& checksum, StreamEntry& entry) {
  entry.key.subject = row.text(1);
  entry.key.from = WallTime{Duration{row.integer(2)}};
  entry.to = row.is_null(3) ? std::nullopt : std::optional(WallTime{Duration{row.integer(3)}});
  entry.body = row.text(4);
  return row.integer(5) == checksum_of(checksum, row.integer(0), entry);
}

/// Writes to the table of one stream.
class EntryWriter {
 public:
  EntryWriter(Database& database, const std::string& table)
      : find_(database, "SELECT number FROM " + table + " WHERE subject = ? AND began = ?"),
        insert_(database, "INSERT INTO " + table + " VALUES (?, ?, ?, ?, ?, ?)"),
        update_(database,
                "UPDATE " + table + " SET ended = ?, body = ?, checksum = ? WHERE number = ?"),
        delete_(database, "DELETE FROM " + table + " WHERE number = ?"),
        last_number_(database.integer("SELECT max(number) FROM " + table)) {}

  /// 0 if there is no such entry.
  std::int64_t number_of(const StreamKey& key) {
    const bool found = find_.with(key.subject, unix_ms(key.from)).step();
    return found ? find_.integer(0) : 0;
  }

  void add(const StreamEntry& entry) {
    ++last_number_;
    insert_
        .with(last_number_, entry.key.subject, unix_ms(entry.key.from), end_of(entry), entry.body,
              checksum_of(checksum_, last_number_, entry))
        .step();
  }

  void apply(const StreamEntry& change) {
    const std::int64_t number = number_of(change.key);
    if (change.body.empty()) {
      delete_.with(number).step();
    } else if (number == 0) {
      add(change);
    } else {
      update_.with(end_of(change), change.body, checksum_of(checksum_, number, change), number)
          .step();
    }
  }

 private:
  Statement find_;
  Statement insert_;
  Statement update_;
  Statement delete_;
  Checksum checksum_;
  std::int64_t last_number_;
};

/// How many outages each subject has, by a hash of the subject.
using OutageCounts = std::unordered_map<std::size_t, std::int64_t>;

/// A cap on outages for each subject, low enough that about `wanted` outages in all lie above it.
/// It is not lowered below `ordinary_outages`.
std::int64_t fair_share(const OutageCounts& counts, std::int64_t wanted) {
  std::int64_t share = 0;
  for (const auto& [subject, count] : counts) {
    share = std::max(share, count);
  }
  for (std::int64_t above = 0; above < wanted && share > ordinary_outages;) {
    share = std::max(share * 3 / 4, ordinary_outages);
    above = 0;
    for (const auto& [subject, count] : counts) {
      above += std::max<std::int64_t>(count - share, 0);
    }
  }
  return share;
}

/// Reads stretches of a stream through its index.
class EntryCursor {
 public:
  EntryCursor(Database& database, const StreamQuery& query, MergedRead& read)
      : query_(query),
        read_(read),
        rows_(database, "SELECT * FROM " + table_of(query.stream) +
                            " WHERE (began, subject) >= (?1, coalesce(?2, ''))"
                            " AND (began, subject) <= (?3, ?4) AND (?5 IS NULL OR subject = ?5)"
                            " AND (ended IS NULL OR ended >= ?6) ORDER BY " +
                            (query.newest_first ? "began DESC, subject DESC" : "began, subject")) {}

  /// Returns whether the reader wants more.
  bool read(const StreamKey& least, const StreamKey& greatest) {
    rows_.with(unix_ms(least.from), least.subject, unix_ms(greatest.from), greatest.subject,
               query_.subject, unix_ms(query_.ends_from));
    while (rows_.step()) {
      if (!load_entry(rows_, checksum_, entry_)) {
        throw DatabaseError::damage("a row of the history fails its checksum");
      }
      if (!read_.add(entry_)) {
        return false;
      }
    }
    return true;
  }

 private:
  const StreamQuery& query_;
  MergedRead& read_;
  Statement rows_;
  Checksum checksum_;
  StreamEntry entry_;
};

/// The keys of the entries that the query admits, in the order of reading; none if they are many.
/// Searching the table in its own order is several times as quick as going through the index.
std::optional<std::vector<StreamKey>> rare_matches(Database& database, const StreamQuery& query,
                                                   const StreamKey& least,
                                                   const StreamKey& greatest) {
  Database::Predicate admits = query.admits;
  database.define("admits", admits);
  Statement rows(database, "SELECT began, subject FROM " + table_of(query.stream) +
                               " NOT INDEXED WHERE admits(body) AND began BETWEEN ? AND ?");
  std::vector<StreamKey> keys;
  for (rows.with(unix_ms(least.from), unix_ms(greatest.from)); rows.step();) {
    if (keys.size() == most_rare_matches) {
      return std::nullopt;
    }
    keys.push_back({WallTime{Duration{rows.integer(0)}}, std::string(rows.text(1))});
  }
  std::ranges::sort(keys);
  if (query.newest_first) {
    std::ranges::reverse(keys);
  }
  return keys;
}

}  // namespace

StreamTables::StreamTables(Database& database)
    : database_(database), page_size_(database.integer("PRAGMA page_size")) {
  Statement size(database_, "SELECT * FROM stream_size");
  if (size.step()) {
    recorded_pages_ = size.integer(1);
    if (size.integer(2) != checksum_.of(size.integer(0), recorded_pages_)) {
      throw DatabaseError::damage("the size of the history fails its checksum");
    }
  }
  other_pages_ = used_pages() - recorded_pages_;
  bytes_at_start_ = bytes();
}

std::int64_t StreamTables::used_pages() {
  return database_.integer("PRAGMA page_count") - database_.integer("PRAGMA freelist_count");
}

std::uint64_t StreamTables::bytes() {
  return static_cast<std::uint64_t>(std::max<std::int64_t>(used_pages() - other_pages_, 0)) *
         page_size_;
}

void StreamTables::write(const StreamWork& work) {
  for (const Stream stream : all_streams) {
    EntryWriter writer(database_, table_of(stream));
    for (const SharedEntry& entry : work.entries.at(static_cast<std::size_t>(stream))) {
      writer.apply(*entry);
    }
  }
}

void StreamTables::salvage(const std::filesystem::path& damaged) {
  FileReader file(damaged);
  if (file.version() < 2) {
    return;
  }
  StreamEntry entry;
  for (const Stream stream : all_streams) {
    EntryWriter writer(database_, table_of(stream));
    file.scan(table_of(stream), [&](const Statement& row) {
      const bool intact = load_entry(row, checksum_, entry);
      try {
        if (intact && writer.number_of(entry.key) == 0) {
          writer.add(entry);
        }
      } catch (const DatabaseError& error) {
        // This error is from the new file. As a `DatabaseError`, `scan` would take it for damage to
        // the old one.
        throw std::runtime_error(error.what());
      }
      return intact;
    });
  }
}

bool StreamTables::trim(const StreamWork& work) {
  const std::string buckets = table_of(Stream::buckets);
  const std::string outages = table_of(Stream::outages);
  const std::uint64_t least = bytes_at_start_ - std::min(bytes_at_start_, work.most_freed_bytes);
  const auto is_held_back = [&] {
    return bytes() < least;
  };
  while (delete_expired(buckets, work.drop_before) || delete_expired(outages, work.drop_before)) {
    if (is_held_back()) {
      return false;
    }
  }
  // `bytes()` leaves out the tables' root pages, so it can be 0 while entries remain. A limit of 0
  // therefore goes on until nothing is left to delete.
  for (std::uint64_t size = bytes(); size > work.max_bytes || work.max_bytes == 0; size = bytes()) {
    if (is_held_back()) {
      return false;
    }
    const std::uint64_t excess = size - std::max(work.max_bytes, least);
    const double share = static_cast<double>(excess) / static_cast<double>(size + 1);
    const bool deleted = delete_oldest(buckets, "1") || thin_outages(share) ||
                         delete_oldest(outages, "ended IS NOT NULL") || delete_oldest(outages, "1");
    if (!deleted) {
      other_pages_ = used_pages();
      break;
    }
  }
  return true;
}

// These three return whether they deleted anything.

bool StreamTables::delete_expired(const std::string& table, WallTime date) {
  const std::string limit = std::to_string(std::max<std::int64_t>(unix_ms(date), -INT64_MAX));
  return delete_oldest(table, "began < " + limit + " AND ended < " + limit);
}

bool StreamTables::delete_oldest(const std::string& table, const std::string& condition) {
  database_.execute("DELETE FROM " + table + " WHERE number IN (SELECT number FROM " + table +
                    " WHERE " + condition + " ORDER BY began LIMIT " +
                    std::to_string(entries_deleted_at_once) + ")");
  return database_.changes() > 0;
}

/// Deletes the oldest outages of the subjects that have the most, up to about the fraction `share`
/// of all outages.
bool StreamTables::thin_outages(double share) {
  if (std::exchange(outages_are_even_, true)) {
    return false;
  }
  const std::hash<std::string_view> hash;
  OutageCounts counts;
  std::int64_t total = 0;
  Statement rows(database_, "SELECT number, subject FROM outage_log ORDER BY began");
  for (; rows.step(); ++total) {
    ++counts[hash(rows.text(1))];
  }
  // Counting reads every outage, so delete 1% extra to do it less often.
  const auto wanted = static_cast<std::int64_t>(static_cast<double>(total) * (share + 0.01)) + 1;
  const std::int64_t kept = fair_share(counts, wanted);

  std::vector<std::int64_t> numbers;
  for (rows.with(); std::ssize(numbers) < wanted && rows.step();) {
    if (counts[hash(rows.text(1))]-- > kept) {
      numbers.push_back(rows.integer(0));
    }
  }
  Statement remove(database_, "DELETE FROM outage_log WHERE number = ? AND ended IS NOT NULL");
  for (const std::int64_t number : numbers) {
    remove.with(number).step();
    outages_are_even_ = outages_are_even_ && database_.changes() == 0;
  }
  return !outages_are_even_;
}

std::uint64_t StreamTables::record_size() {
  const std::uint64_t size = bytes();
  const auto pages = static_cast<std::int64_t>(size / page_size_);
  if (pages != recorded_pages_) {
    const std::int64_t number = 1;
    Statement(database_, "REPLACE INTO stream_size VALUES (?, ?, ?)")
        .with(number, pages, checksum_.of(number, pages))
        .step();
  }
  return size;
}

void read_stream(Database& database, const StreamQuery& query, MergedRead& read) {
  // No UTF-8 text sorts after this.
  StreamKey greatest{query.last, "\xFF"};
  StreamKey least{query.first, ""};
  if (query.after && query.newest_first) {
    greatest = std::min(greatest, *query.after);
  } else if (query.after) {
    least = std::max(least, *query.after);
  }
  const auto matches = query.admits && query.subject.empty()
                           ? rare_matches(database, query, least, greatest)
                           : std::nullopt;
  EntryCursor cursor(database, query, read);
  if (matches) {
    for (const StreamKey& key : *matches) {
      if (!cursor.read(key, key)) {
        break;
      }
    }
    return;
  }
  if (query.stream == Stream::outages || query.subject.empty()) {
    cursor.read(least, greatest);
    return;
  }
  // An index by subject would cost a page for each device at each write. Buckets share their times,
  // so the index by time finds a subject's with two searches for each time.
  Statement next_time(database, std::string("SELECT began FROM bucket_log WHERE began BETWEEN ? "
                                            "AND ? ORDER BY began ") +
                                    (query.newest_first ? "DESC" : "") + " LIMIT 1");
  while (next_time.with(unix_ms(least.from), unix_ms(greatest.from)).step()) {
    const StreamKey key{WallTime{Duration{next_time.integer(0)}}, query.subject};
    const WallTime far_end = query.newest_first ? least.from : greatest.from;
    if (!cursor.read(key, key) || key.from == far_end) {
      return;
    }
    if (query.newest_first) {
      greatest.from = key.from - Duration{1};
    } else {
      least.from = key.from + Duration{1};
    }
  }
}

}  // namespace edgestate::snapshot
