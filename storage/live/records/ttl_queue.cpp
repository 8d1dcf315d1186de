#include "storage/live/records/ttl_queue.hpp"

#include <algorithm>

namespace edgestate::live {

void TtlQueue::add(Ref record, BootTime deadline) {
  heap_.push_back({});
  settle({record, PackedTime{deadline}}, heap_.size() - 1);
}

void TtlQueue::remove(Ref record) {
  const std::size_t hole = record_at(pool_, record).queue_position;
  const Item last = heap_[heap_.size() - 1];
  heap_.pop_back();
  if (hole < heap_.size()) {
    settle(last, hole);
  }
}

void TtlQueue::reschedule(Ref record, BootTime deadline) {
  settle({record, PackedTime{deadline}}, record_at(pool_, record).queue_position);
}

void TtlQueue::moved(Ref to) {
  heap_[record_at(pool_, to).queue_position].record = to;
}

Ref TtlQueue::next_due(BootTime now) const {
  return size() > 0 && deadline_at(0) <= now ? heap_[0].record : no_ref;
}

// Moves the hole up or down to where the item belongs.
void TtlQueue::settle(Item item, std::size_t hole) {
  const BootTime deadline = item.deadline.boot_time();
  while (hole > 0 && deadline < deadline_at(parent_of(hole))) {
    put(heap_[parent_of(hole)], hole);
    hole = parent_of(hole);
  }
  while (hole * fan_out + 1 < size()) {
    std::size_t earliest = hole * fan_out + 1;
    const std::size_t end = std::min(earliest + fan_out, size());
    for (std::size_t child = earliest + 1; child < end; ++child) {
      if (deadline_at(child) < deadline_at(earliest)) {
        earliest = child;
      }
    }
    if (deadline <= deadline_at(earliest)) {
      break;
    }
    put(heap_[earliest], hole);
    hole = earliest;
  }
  put(item, hole);
}

void TtlQueue::put(Item item, std::size_t position) {
  heap_[position] = item;
  record_at(pool_, item.record).queue_position = static_cast<std::uint32_t>(position);
}

}  // namespace edgestate::live
