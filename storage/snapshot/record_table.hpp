#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "storage/snapshot/format.hpp"
#include "storage/snapshot/records.hpp"

namespace edgestate::snapshot {

/// Carries out `Records::save`.
class RecordSaver {
 public:
  virtual ~RecordSaver() = default;
  virtual void save_records(Snapshotter::Done done) = 0;
};

/// The records of every kind in memory, and which of them the file lacks.
class RecordTable {
 public:
  explicit RecordTable(RecordSaver& saver);
  ~RecordTable();

  Records& of_kind(std::string_view kind);
  /// Adds a row that the file has.
  void restore(const RecordRow& row);
  bool has_changes() const;

  /// Returns the rows that a transaction is to write. They count as changed until `confirm`.
  /// A partial one takes only the kinds whose `save` was called.
  std::vector<RecordRow> take(WriteKind write);
  /// Call it once the rows from the last `take` are on disk.
  void confirm();

 private:
  class Kind;
  Kind& find_or_add(std::string_view kind);

  RecordSaver& saver_;
  std::map<std::string, std::unique_ptr<Kind>, std::less<>> kinds_;
  std::int64_t last_number_ = 0;
};

}  // namespace edgestate::snapshot
