#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "storage/snapshot/persistence.hpp"
#include "storage/snapshot/record_table.hpp"
#include "storage/snapshot/stream_changes.hpp"

namespace edgestate {

/// Persistence with no file and no thread, for replays and tests. To simulate a restart, hand the
/// same object to new parts.
class MemoryPersistence final : public Persistence, private Streams, private snapshot::RecordSaver {
 public:
  Records& records(std::string_view kind) override { return records_.of_kind(kind); }
  Streams& streams() override { return *this; }
  void include_device(std::string_view /*id*/) override {}

  bool is_awaited() const { return !waiting_.empty(); }
  /// Completes the pending saves and reads; the saves get `failure` as their result. Returns
  /// whether there were any.
  bool settle(const std::optional<SnapshotFailure>& failure = std::nullopt);

 private:
  void save_records(Snapshotter::Done done) override;

  void put(Stream stream, StreamEntry entry) override;
  void erase(Stream stream, const StreamKey& key) override;
  void drop_before(WallTime date) override;
  /// Past the limit the oldest entries go, whatever their subject.
  void set_max_bytes(std::uint64_t bytes) override;
  void read(StreamQuery query, std::shared_ptr<StreamReader> reader) override;
  void read_and_wait(StreamQuery query, std::shared_ptr<StreamReader> reader) override;
  StreamStats stats() const override { return {.disk_bytes = entries_.bytes()}; }

  void visit_entries(const StreamQuery& query, StreamReader& reader) const;

  snapshot::RecordTable records_{*this};
  snapshot::StreamChanges entries_;
  std::uint64_t max_bytes_ = UINT64_MAX;
  std::vector<Snapshotter::Done> waiting_;
};

}  // namespace edgestate
