#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "storage/snapshot/database.hpp"

namespace edgestate::snapshot {

/// Starts a read transaction that changes nothing on the disk. `path` is absolute.
Database open_for_reading(const std::filesystem::path& path);

/// Reads the tables of a file that may be damaged. It steps over the damage, and says so
/// afterwards. Any other failure throws `SnapshotError`.
class FileReader {
 public:
  explicit FileReader(const std::filesystem::path& path);

  /// 0 if the file is empty, or nothing of it can be read.
  std::uint32_t version() const { return version_; }
  /// Call it only if `version()` is not 0.
  Database& database() { return *database_; }

  /// Visits a table's rows in order of their numbers. `visit` returns whether a row is intact.
  void scan(const std::string& table, const std::function<bool(const Statement&)>& visit);
  /// Runs `work`, and returns false if damage stopped it.
  bool survive(const std::function<void()>& work);
  void note_damage(const std::string& cause);
  /// What was first found wrong, if anything.
  const std::optional<std::string>& damage() const { return damage_; }

 private:
  void use(Database opened);
  void use_mended_copy();

  std::filesystem::path path_;
  /// A copy of the file with a rebuilt first page, used if the real first page is damaged.
  std::vector<unsigned char> mended_;
  std::optional<Database> database_;
  std::uint32_t version_ = 0;
  std::optional<std::string> damage_;
};

}  // namespace edgestate::snapshot
