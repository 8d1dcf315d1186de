#include "storage/snapshot/format.hpp"

#include <xxhash.h>

#include "storage/live/value.hpp"
#include "storage/snapshot/database.hpp"

namespace edgestate::snapshot {
namespace {

// The log has no index on the device: keeping one would rewrite a page for each changed device.
// The view avoids `->>` and other recent syntax, as any sqlite3 shell must be able to parse it.
constexpr const char* schema = R"sql(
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

}  // namespace

void create_schema(Database& database) {
  database.execute("PRAGMA page_size = " + std::to_string(page_bytes));
  // Outside the transaction, auto_vacuum would write a first page that has no identity yet.
  database.execute("BEGIN; PRAGMA auto_vacuum = FULL");
  database.execute("PRAGMA application_id = " + std::to_string(application_id));
  database.execute("PRAGMA user_version = " + std::to_string(format_version));
  database.execute(schema);
  database.execute("COMMIT");
}

std::size_t Row::stored_bytes() const {
  constexpr std::size_t numbers_and_headers = 26;
  return device.size() + values.size() + times.size() + facts.size() + numbers_and_headers;
}

void Checksum::add(std::int64_t number) {
  append_json(text_, number);
  text_ += '\n';
}

void Checksum::add(std::string_view text) {
  text_ += text;
  text_ += '\n';
}

std::int64_t Checksum::digest() const {
  // Without the top bit, SQLite stores it in four bytes.
  return XXH32(text_.data(), text_.size(), 0) & 0x7FFF'FFFF;
}

}  // namespace edgestate::snapshot
