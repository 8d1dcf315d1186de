#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace edgestate::snapshot {

class DatabaseError : public std::runtime_error {
 public:
  /// The connection's latest error.
  explicit DatabaseError(sqlite3* connection);
  /// For damage that SQLite itself does not notice.
  static DatabaseError damage(const char* what);

  /// The errno behind it, where SQLite has kept one; else 0.
  int system_code() const { return system_code_; }
  bool disk_full() const;
  /// The file's content is at fault, rather than the disk or another process.
  bool corrupt() const;
  /// The disk could not deliver a page.
  bool unreadable() const;

 private:
  DatabaseError(const char* what, int code) : std::runtime_error(what), code_(code) {}

  int code_;
  int system_code_ = 0;
};

/// An SQLite connection. Here and in `Statement`, every failure throws `DatabaseError`.
class Database {
 public:
  using Predicate = std::function<bool(std::string_view)>;

  Database(const std::string& name, int flags, const char* vfs);

  void execute(const std::string& sql);
  /// The first column of the first row.
  std::int64_t integer(const std::string& sql);
  /// How many rows the last statement changed.
  int changes() const;
  /// Registers `predicate` as an SQL function of one text argument. It must not throw, and must
  /// outlive its last use.
  void define(const char* name, Predicate& predicate);
  sqlite3* handle() const { return connection_.get(); }

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

class Statement {
 public:
  Statement(Database& database, const std::string& sql);

  /// Starts again with these parameters. Text is not copied, and empty text is bound as NULL.
  template <typename... Parameters>
  Statement& with(const Parameters&... parameters) {
    reset();
    [[maybe_unused]] int position = 0;
    (bind(++position, parameters), ...);
    return *this;
  }

  /// Returns whether there is a row.
  bool step();
  std::int64_t integer(int column) const;
  bool is_null(int column) const;
  /// Empty for NULL. Valid until the next step.
  std::string_view text(int column) const;

 private:
  void reset();
  void bind(int position, std::int64_t number);
  void bind(int position, std::optional<std::int64_t> number);
  void bind(int position, std::string_view text);

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

}  // namespace edgestate::snapshot
