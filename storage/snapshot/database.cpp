#include "storage/snapshot/database.hpp"

#include <sqlite3.h>

namespace edgestate::snapshot {
namespace {

constexpr int busy_timeout_ms = 1000;

int system_code_of(sqlite3* connection) {
  // After any other error, SQLite still holds the errno of an earlier one.
  const int code = sqlite3_errcode(connection);
  return code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(connection) : 0;
}

void call_predicate(sqlite3_context* call, int /*count*/, sqlite3_value** arguments) {
  const auto& predicate = *static_cast<const Database::Predicate*>(sqlite3_user_data(call));
  const auto* bytes = static_cast<const char*>(sqlite3_value_blob(arguments[0]));
  const auto size = static_cast<std::size_t>(sqlite3_value_bytes(arguments[0]));
  sqlite3_result_int(call, predicate({bytes, size}) ? 1 : 0);
}

}  // namespace

DatabaseError::DatabaseError(sqlite3* connection)
    : std::runtime_error(sqlite3_errmsg(connection)),
      code_(sqlite3_extended_errcode(connection)),
      system_code_(system_code_of(connection)) {}

DatabaseError DatabaseError::damage(const char* what) {
  return {what, SQLITE_CORRUPT};
}

bool DatabaseError::disk_full() const {
  return code_ == SQLITE_FULL;
}

bool DatabaseError::corrupt() const {
  // Our statements are fixed, so a plain error or a broken constraint means a changed schema.
  const int primary = code_ & 0xFF;
  return primary == SQLITE_CORRUPT || primary == SQLITE_NOTADB || primary == SQLITE_ERROR ||
         primary == SQLITE_CONSTRAINT;
}

bool DatabaseError::unreadable() const {
  return code_ == SQLITE_IOERR_READ || code_ == SQLITE_IOERR_CORRUPTFS;
}

Database::Database(const std::string& name, int flags, const char* vfs)
    : connection_(nullptr, sqlite3_close_v2) {
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(name.c_str(), &opened, flags | SQLITE_OPEN_NOMUTEX, vfs);
  connection_.reset(opened);
  if (result != SQLITE_OK) {
    throw DatabaseError(opened);
  }
  sqlite3_busy_timeout(opened, busy_timeout_ms);
}

void Database::execute(const std::string& sql) {
  if (sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    throw DatabaseError(handle());
  }
}

std::int64_t Database::integer(const std::string& sql) {
  Statement query(*this, sql);
  return query.step() ? query.integer(0) : 0;
}

int Database::changes() const {
  return sqlite3_changes(handle());
}

void Database::define(const char* name, Predicate& predicate) {
  if (sqlite3_create_function(handle(), name, 1, SQLITE_UTF8, &predicate, call_predicate, nullptr,
                              nullptr) != SQLITE_OK) {
    throw DatabaseError(handle());
  }
}

Statement::Statement(Database& database, const std::string& sql)
    : statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  if (sqlite3_prepare_v2(database.handle(), sql.c_str(), -1, &prepared, nullptr) != SQLITE_OK) {
    throw DatabaseError(database.handle());
  }
  statement_.reset(prepared);
}

bool Statement::step() {
  const int result = sqlite3_step(statement_.get());
  if (result != SQLITE_ROW && result != SQLITE_DONE) {
    throw DatabaseError(sqlite3_db_handle(statement_.get()));
  }
  return result == SQLITE_ROW;
}

std::int64_t Statement::integer(int column) const {
  return sqlite3_column_int64(statement_.get(), column);
}

bool Statement::is_null(int column) const {
  return sqlite3_column_type(statement_.get(), column) == SQLITE_NULL;
}

std::string_view Statement::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

void Statement::reset() {
  sqlite3_reset(statement_.get());
}

void Statement::bind(int position, std::int64_t number) {
  sqlite3_bind_int64(statement_.get(), position, number);
}

void Statement::bind(int position, std::optional<std::int64_t> number) {
  if (number) {
    bind(position, *number);
  } else {
    sqlite3_bind_null(statement_.get(), position);
  }
}

void Statement::bind(int position, std::string_view text) {
  if (sqlite3_bind_text64(statement_.get(), position, text.empty() ? nullptr : text.data(),
                          text.size(), SQLITE_STATIC, SQLITE_UTF8) != SQLITE_OK) {
    throw DatabaseError(sqlite3_db_handle(statement_.get()));
  }
}

}  // namespace edgestate::snapshot
