#pragma once

#include "storage/live/memory/paged_array.hpp"
#include "storage/live/records/record.hpp"

namespace edgestate::live {

/// Devices, earliest deadline first. Each has one entry, however often it is refreshed.
///
/// It is a heap, since payload times and field TTLs put deadlines out of the order of writes. Being
/// a dense array of devices, it is also what eviction draws its samples from.
class TtlQueue {
 public:
  explicit TtlQueue(BlockPool& pool) : pool_(pool), heap_(pool) {}

  std::size_t size() const { return heap_.size(); }
  std::size_t blocks() const { return heap_.blocks(); }
  static std::size_t blocks_for(std::size_t size) { return PagedArray<Item>::blocks_for(size); }

  void add(Ref record, BootTime deadline);
  void remove(Ref record);
  void reschedule(Ref record, BootTime deadline);
  /// Updates the entry of a queued record that has moved to `to`.
  void moved(Ref to);

  /// The earliest record if it is due, or `no_ref`. It stays queued: the caller reschedules or
  /// removes it.
  Ref next_due(BootTime now) const;

  Ref record_at_position(std::size_t position) const { return heap_[position].record; }
  BootTime deadline_at(std::size_t position) const { return heap_[position].deadline.boot_time(); }
  void prefetch(std::size_t position) const { __builtin_prefetch(&heap_[position]); }

  static std::size_t parent_of(std::size_t position) { return (position - 1) / fan_out; }

 private:
  // Each level that an entry moves updates another record's `queue_position`, so a shallow heap is
  // faster than a binary one.
  static constexpr std::size_t fan_out = 4;

  struct Item {
    Ref record = no_ref;
    PackedTime deadline;
  };

  void settle(Item item, std::size_t hole);
  void put(Item item, std::size_t position);

  BlockPool& pool_;
  PagedArray<Item> heap_;
};

}  // namespace edgestate::live
