#include "storage/snapshot/record_table.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace edgestate::snapshot {

class RecordTable::Kind final : public Records {
 public:
  Kind(RecordTable& table, std::string_view name) : table_(table), name_(name) {}

  std::optional<std::string_view> find(std::string_view key) const override {
    const auto found = records_.find(key);
    if (found == records_.end()) {
      return std::nullopt;
    }
    return found->second.value;
  }

  void scan(std::string_view after, std::size_t most, const Visit& visit) const override {
    for (auto next = records_.upper_bound(after); next != records_.end() && most > 0; ++next) {
      visit(next->first, next->second.value);
      --most;
    }
  }

  std::size_t size() const override { return records_.size(); }

  void put(std::string_view key, std::string value) override {
    // Empty text is bound as NULL, and the constraint failure would be taken for corruption.
    if (key.empty() || value.empty()) {
      throw std::invalid_argument("a record needs a key and a value");
    }
    auto& record = *records_.try_emplace(std::string(key)).first;
    if (record.second.number == 0) {
      record.second.number = ++table_.last_number_;
    } else if (record.second.value == value) {
      return;
    }
    record.second.value = std::move(value);
    changes_[record.second.number] = {.record = &record};
  }

  void erase(std::string_view key) override {
    const auto found = records_.find(key);
    if (found == records_.end()) {
      return;
    }
    const std::int64_t number = found->second.number;
    if (number > highest_written_) {
      changes_.erase(number);
    } else {
      changes_[number] = {};
    }
    records_.erase(found);
  }

  void save(Snapshotter::Done done) override {
    requested_ = true;
    table_.saver_.save_records(std::move(done));
  }

  void restore(const RecordRow& row) {
    records_[row.key] = {row.number, row.value};
    highest_written_ = std::max(highest_written_, row.number);
  }

  bool has_changes() const { return !changes_.empty(); }

  void take(WriteKind write, std::vector<RecordRow>& rows) {
    was_taken_ = write != WriteKind::partial || requested_;
    if (!was_taken_) {
      return;
    }
    requested_ = false;
    highest_written_ = table_.last_number_;
    if (write == WriteKind::rewrite) {
      for (const Record& record : records_) {
        changes_[record.second.number] = {.record = &record};
      }
    }
    for (auto& [number, change] : changes_) {
      change.taken = true;
      RecordRow& row = rows.emplace_back(RecordRow{.number = number});
      if (change.record != nullptr) {
        row = {number, name_, change.record->first, change.record->second.value};
      }
    }
  }

  void confirm() {
    if (was_taken_) {
      std::erase_if(changes_, [](const auto& change) { return change.second.taken; });
    }
  }

 private:
  struct Stored {
    /// The record's row number. It never changes, so the table needs no index on the key.
    std::int64_t number = 0;
    std::string value;
  };
  using Record = std::pair<const std::string, Stored>;

  struct Change {
    /// Null if it was erased.
    const Record* record = nullptr;
    bool taken = false;
  };

  RecordTable& table_;
  std::string name_;
  std::map<std::string, Stored, std::less<>> records_;
  /// By row number.
  std::map<std::int64_t, Change> changes_;
  /// A row above this was never handed to the file, so erasing it needs no write.
  std::int64_t highest_written_ = 0;
  bool requested_ = false;
  bool was_taken_ = false;
};

RecordTable::RecordTable(RecordSaver& saver) : saver_(saver) {}

RecordTable::~RecordTable() = default;

RecordTable::Kind& RecordTable::find_or_add(std::string_view kind) {
  auto found = kinds_.find(kind);
  if (found == kinds_.end()) {
    found = kinds_.emplace(kind, std::make_unique<Kind>(*this, kind)).first;
  }
  return *found->second;
}

Records& RecordTable::of_kind(std::string_view kind) {
  return find_or_add(kind);
}

void RecordTable::restore(const RecordRow& row) {
  find_or_add(row.kind).restore(row);
  last_number_ = std::max(last_number_, row.number);
}

bool RecordTable::has_changes() const {
  return std::ranges::any_of(kinds_, [](const auto& kind) { return kind.second->has_changes(); });
}

std::vector<RecordRow> RecordTable::take(WriteKind write) {
  std::vector<RecordRow> rows;
  for (const auto& [name, kind] : kinds_) {
    kind->take(write, rows);
  }
  return rows;
}

void RecordTable::confirm() {
  for (const auto& [name, kind] : kinds_) {
    kind->confirm();
  }
}

}  // namespace edgestate::snapshot
