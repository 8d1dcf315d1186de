#include "storage/snapshot/memory_persistence.hpp"

#include <utility>

namespace edgestate {

bool MemoryPersistence::settle(const std::optional<SnapshotFailure>& failure) {
  const std::vector<Snapshotter::Done> waiting = std::exchange(waiting_, {});
  for (const Snapshotter::Done& done : waiting) {
    done(failure);
  }
  return !waiting.empty();
}

void MemoryPersistence::save_records(Snapshotter::Done done) {
  waiting_.push_back(std::move(done));
}

void MemoryPersistence::put(Stream stream, StreamEntry entry) {
  entries_.put(stream, std::move(entry));
  entries_.shrink_to(max_bytes_);
}

void MemoryPersistence::erase(Stream stream, const StreamKey& key) {
  entries_.forget(stream, key);
}

void MemoryPersistence::drop_before(WallTime date) {
  entries_.forget_before(date);
}

void MemoryPersistence::set_max_bytes(std::uint64_t bytes) {
  max_bytes_ = bytes;
  entries_.shrink_to(max_bytes_);
}

void MemoryPersistence::read(StreamQuery query, std::shared_ptr<StreamReader> reader) {
  visit_entries(query, *reader);
  waiting_.emplace_back([reader = std::move(reader)](const std::optional<SnapshotFailure>&) {
    reader->deliver(std::nullopt);
  });
}

void MemoryPersistence::read_and_wait(StreamQuery query, std::shared_ptr<StreamReader> reader) {
  visit_entries(query, *reader);
  reader->deliver(std::nullopt);
}

void MemoryPersistence::visit_entries(const StreamQuery& query, StreamReader& reader) const {
  snapshot::MergedRead(query, entries_.within(query), reader).finish();
}

}  // namespace edgestate
