#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "storage/snapshot/database.hpp"
#include "storage/snapshot/file_reader.hpp"
#include "storage/snapshot/format.hpp"
#include "storage/snapshot/row_decoder.hpp"
#include "storage/snapshot/snapshotter.hpp"

namespace edgestate::snapshot {

/// Reads one finished snapshot from a file, also while a gateway writes to it, and changes nothing.
///
/// It steps over what is damaged, and says so afterwards. Any other failure throws `SnapshotError`.
/// Use it in a process that has no `Snapshotter` writing to the same file.
class LogReader {
 public:
  struct Entry {
    LoggedDevice device;
    /// The number of the device's row in the log.
    std::int64_t number = 0;
    std::int64_t boot = 0;
    std::size_t bytes = 0;
  };

  explicit LogReader(const std::filesystem::path& path);

  /// By number, which rises with time.
  const std::map<std::int64_t, Boot>& boots() const { return boots_; }
  /// Null if that boot's row is missing or damaged.
  const Boot* boot(std::int64_t number) const;
  std::optional<LastRun> last_run() const;
  /// Visits each device's latest row in the file's order, until `visit` returns false. Returns
  /// whether it reached the end. Removed devices are left out, as are rows up to number `after`.
  bool for_each_device(const std::function<bool(Entry&)>& visit, std::int64_t after = 0);
  /// Reads a device's row by its `Entry::number`. Null if it is damaged. Valid until the next read.
  Entry* read(std::int64_t number);
  void for_each_record(const std::function<void(const RecordRow&)>& visit);

  /// About what all rows take in the file, outdated ones included.
  std::uint64_t log_bytes() const { return log_bytes_; }
  /// What was first found wrong, if anything.
  const std::optional<std::string>& damage() const { return file_.damage(); }
  /// A lower bound: rows lost from either end of the log leave no gap to count.
  std::uint64_t lost_rows() const { return lost_rows_; }

 private:
  void read_boots();
  void index_log(std::uintmax_t file_bytes);
  bool load_row(std::int64_t number);
  bool load_names(std::int64_t field_set);

  FileReader file_;
  std::optional<Statement> find_row_;
  /// The row that the next step of `find_row_` should give; 0 if it must start again.
  std::int64_t next_row_ = 0;
  std::optional<Statement> find_names_;
  Checksum checksum_;
  RowDecoder decoder_;
  Row row_;
  std::int64_t names_of_ = -1;
  Entry entry_;

  std::map<std::int64_t, Boot> boots_;
  std::int64_t first_row_ = 0;
  /// For each row from the first: whether it is the latest of a device that was not removed.
  std::vector<bool> is_latest_;
  /// The latest `Row::at` among the rows of the last boot.
  BootTime newest_time_ = BootTime::min();
  std::uint64_t log_bytes_ = 0;
  std::uint64_t lost_rows_ = 0;
};

}  // namespace edgestate::snapshot
