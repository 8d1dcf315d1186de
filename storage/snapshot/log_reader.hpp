#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "storage/snapshot/database.hpp"
#include "storage/snapshot/format.hpp"
#include "storage/snapshot/row_decoder.hpp"

namespace edgestate::snapshot {

/// Reads one finished snapshot from a file, also while a gateway writes to it, and changes nothing.
///
/// It steps over what is damaged, and says so afterwards. Any other failure throws `SnapshotError`.
/// Use it in a process that has no `Snapshotter` writing to the same file.
class LogReader {
 public:
  struct Entry {
    LoggedDevice device;
    std::int64_t boot = 0;
    std::size_t bytes = 0;
  };

  explicit LogReader(const std::filesystem::path& path);

  /// By number, which rises with time.
  const std::map<std::int64_t, Boot>& boots() const { return boots_; }
  /// Null if the file's record of it is lost.
  const Boot* boot(std::int64_t number) const;
  /// The number of each device's latest row, ascending. Removed devices are left out.
  const std::vector<std::int64_t>& latest_rows() const { return latest_rows_; }
  /// Null if the row is damaged. Valid until the next call.
  Entry* read(std::int64_t number);

  /// About what all rows take in the file, outdated ones included.
  std::uint64_t log_bytes() const { return log_bytes_; }
  /// What was first found wrong, if anything.
  const std::optional<std::string>& damage() const { return damage_; }
  /// A lower bound: rows lost from either end of the log leave no gap to count.
  std::uint64_t lost_rows() const { return lost_rows_; }

 private:
  void use(Database opened);
  bool use_mended_copy();
  void read_boots();
  void index_log();
  void scan(const char* sql, const std::function<bool(const Statement&)>& visit);
  bool load_row(const Statement& found);
  bool load_names(std::int64_t field_set);
  /// Runs `work`, and returns false if damage stopped it.
  bool survive(const std::function<void()>& work);
  void note_damage(const std::string& cause);

  std::filesystem::path path_;
  /// The file in memory, if its own first page is of no use.
  std::vector<unsigned char> mended_;
  std::optional<Database> database_;
  std::optional<Statement> find_row_;
  std::optional<Statement> find_names_;
  Checksum checksum_;
  RowDecoder decoder_;
  Row row_;
  std::int64_t names_of_ = -1;
  Entry entry_;

  std::map<std::int64_t, Boot> boots_;
  std::vector<std::int64_t> latest_rows_;
  std::uint64_t log_bytes_ = 0;
  std::uint64_t lost_rows_ = 0;
  std::optional<std::string> damage_;
};

}  // namespace edgestate::snapshot
