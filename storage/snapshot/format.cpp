#include "storage/snapshot/format.hpp"

#include <xxhash.h>

#include <charconv>

#include "storage/snapshot/database.hpp"

namespace edgestate::snapshot {
namespace {

// The log has no index on the device: keeping one would rewrite a page for each changed device.
constexpr const char* tables_of_format_1 = R"sql(
CREATE TABLE boots(
  number INTEGER PRIMARY KEY,
  id TEXT NOT NULL,
  started INTEGER NOT NULL,
  wall_offset INTEGER NOT NULL,
  synchronised INTEGER NOT NULL,
  checksum INTEGER NOT NULL);
CREATE TABLE field_sets(
  number INTEGER PRIMARY KEY,
  names TEXT NOT NULL,
  checksum INTEGER NOT NULL);
CREATE TABLE log(
  number INTEGER PRIMARY KEY,
  device TEXT NOT NULL,
  boot INTEGER NOT NULL,
  at INTEGER NOT NULL,
  field_set INTEGER NOT NULL,
  field_values TEXT,
  times TEXT,
  facts TEXT,
  checksum INTEGER NOT NULL);
)sql";

// To rewrite few pages, the streams' indexes begin with the time: new entries fall on the last
// page.
constexpr const char* tables_of_format_2 = R"sql(
CREATE TABLE records(
  number INTEGER PRIMARY KEY,
  kind TEXT NOT NULL,
  key TEXT NOT NULL,
  value TEXT NOT NULL,
  checksum INTEGER NOT NULL);
CREATE TABLE outage_log(
  number INTEGER PRIMARY KEY,
  subject TEXT NOT NULL,
  began INTEGER NOT NULL,
  ended INTEGER,
  body TEXT NOT NULL,
  checksum INTEGER NOT NULL);
CREATE UNIQUE INDEX outage_order ON outage_log(began, subject);
CREATE TABLE bucket_log(
  number INTEGER PRIMARY KEY,
  subject TEXT NOT NULL,
  began INTEGER NOT NULL,
  ended INTEGER,
  body TEXT NOT NULL,
  checksum INTEGER NOT NULL);
CREATE UNIQUE INDEX bucket_order ON bucket_log(began, subject);
CREATE TABLE stream_size(
  number INTEGER PRIMARY KEY,
  pages INTEGER NOT NULL,
  checksum INTEGER NOT NULL);
)sql";

// Views avoid `->>` and other recent syntax, as any sqlite3 shell must be able to parse them.
constexpr const char* views_of_format_1 = R"sql(
CREATE VIEW readings(device, field, value, measured_at) AS
SELECT device, field, value,
  CASE typeof(moment)
    WHEN 'integer' THEN wall_offset + at + moment
    ELSE json_extract(moment, '$.date')
  END
FROM (
  SELECT log.device, log.at, boots.wall_offset,
    json_extract(field_sets.names, '$[' || item.key || ']') AS field,
    CASE item.type WHEN 'array' THEN json_extract(item.value, '$[0]') ELSE item.value END AS value,
    CASE
      WHEN log.times IS NULL THEN 0
      WHEN substr(log.times, 1, 1) = '[' THEN json_extract(log.times, '$[' || item.key || ']')
      ELSE json_extract(log.times, '$')
    END AS moment
  FROM log
    CROSS JOIN boots ON boots.number = log.boot
    CROSS JOIN field_sets ON field_sets.number = log.field_set
    CROSS JOIN json_each(log.field_values) AS item
  WHERE log.number IN (SELECT max(number) FROM log GROUP BY device));
)sql";

constexpr const char* views_of_format_2 = R"sql(
CREATE VIEW registry(device, name, area, ttl, muted, watch, retired) AS
SELECT key, json_extract(value, '$.name'), json_extract(value, '$.area'),
  json_extract(value, '$.ttl'), json_extract(value, '$.mute') IS NOT NULL,
  json_extract(value, '$.watch') IS 1, json_extract(value, '$.retired') IS 1
FROM records WHERE kind = 'registry';
CREATE VIEW leases(fence, owner, device) AS
SELECT json_extract(records.value, '$.fence'), json_extract(records.value, '$.owner'), item.value
FROM records CROSS JOIN json_each(records.value, '$.devices') AS item
WHERE kind = 'leases';
CREATE VIEW outages(kind, device, status, reason, began, ended) AS
SELECT json_extract(body, '$.kind'),
  CASE WHEN json_extract(body, '$.kind') IN ('device', 'bridge') THEN subject END,
  json_extract(body, '$.status'), json_extract(body, '$.reason'), began, ended
FROM outage_log;
CREATE VIEW history(device, field, began, ended, min, mean, max) AS
SELECT subject, item.key, began, ended,
  CASE item.type WHEN 'array' THEN json_extract(item.value, '$[0]') ELSE item.value END,
  CASE item.type WHEN 'array' THEN json_extract(item.value, '$[1]') ELSE item.value END,
  CASE item.type WHEN 'array' THEN json_extract(item.value, '$[2]') ELSE item.value END
FROM bucket_log CROSS JOIN json_each(body) AS item;
)sql";

void set_version(Database& database, std::uint32_t version) {
  database.execute("PRAGMA user_version = " + std::to_string(version));
}

void begin_schema(Database& database, std::uint32_t version, std::size_t page_size) {
  database.execute("PRAGMA page_size = " + std::to_string(page_size));
  // Outside the transaction, auto_vacuum would write a first page that has no identity yet.
  database.execute("BEGIN; PRAGMA auto_vacuum = FULL");
  database.execute("PRAGMA application_id = " + std::to_string(application_id));
  set_version(database, version);
  database.execute(tables_of_format_1);
  if (version >= 2) {
    database.execute(tables_of_format_2);
  }
}

}  // namespace

void create_schema(Database& database) {
  begin_schema(database, format_version, page_bytes);
  database.execute(views_of_format_1);
  database.execute(views_of_format_2);
  database.execute("COMMIT");
}

void create_bare_schema(Database& database, std::uint32_t version, std::size_t page_size) {
  begin_schema(database, version, page_size);
  database.execute("COMMIT");
}

void upgrade_schema(Database& database) {
  database.execute("BEGIN IMMEDIATE");
  set_version(database, 2);
  database.execute(tables_of_format_2);
  database.execute(views_of_format_2);
  database.execute("COMMIT");
}

std::size_t Row::stored_bytes() const {
  return device.size() + values.size() + times.size() + facts.size() + overhead_bytes;
}

char* Checksum::room_for(std::size_t bytes) {
  if (text_.size() < length_ + bytes) {
    text_.resize(length_ + bytes);
  }
  return text_.data() + length_;
}

void Checksum::add(std::int64_t number) {
  constexpr std::size_t longest = 20;
  char* const begin = room_for(longest + 1);
  char* const end = std::to_chars(begin, begin + longest, number).ptr;
  *end = '\n';
  length_ += end + 1 - begin;
}

void Checksum::add(std::optional<std::int64_t> number) {
  if (number) {
    add(*number);
  } else {
    add(std::string_view{});
  }
}

void Checksum::add(std::string_view text) {
  char* const begin = room_for(text.size() + 1);
  begin[text.copy(begin, text.size())] = '\n';
  length_ += text.size() + 1;
}

std::int64_t Checksum::digest() const {
  // Without the top bit, SQLite stores it in four bytes.
  return XXH32(text_.data(), length_, 0) & 0x7FFF'FFFF;
}

}  // namespace edgestate::snapshot
