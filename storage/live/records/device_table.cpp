#include "storage/live/records/device_table.hpp"

#include <cstring>
#include <new>

#include "storage/live/records/short_text.hpp"

namespace edgestate::live {

static_assert(sizeof(Record) <= 56, "every byte here is a byte for each device");

DeviceTable::DeviceTable(BlockPool& pool, TextTable& texts, GroupTable& groups, std::uint64_t seed)
    : pool_(pool),
      texts_(texts),
      groups_(groups),
      seed_(seed),
      heap_(pool, cell_sizes),
      by_id_(pool, *this),
      order_(pool) {}

Ref DeviceTable::find(std::string_view id) const {
  return by_id_.find(hash_text(id, seed_),
                     [&](Ref ref) { return same_short((*this)[ref].id(), id); });
}

void DeviceTable::prefetch_bucket(std::string_view id) const {
  __builtin_prefetch(&by_id_.head_of(hash_text(id, seed_)));
}

void DeviceTable::prefetch_record(std::string_view id) const {
  if (const Ref ref = by_id_.head_of(hash_text(id, seed_)); ref != no_ref) {
    pool_.prefetch(ref);
  }
}

std::string_view DeviceTable::body(Ref ref, std::string& scratch) const {
  const Record& record = (*this)[ref];
  if (record.body_in_blob) {
    return PackedValue::at(record.inline_body().data()).text(texts_, scratch);
  }
  return record.inline_body();
}

Ref DeviceTable::insert(std::string_view id, Body body, const Placement& placement, bool pinned) {
  const Layout layout = layout_for(no_ref, id.size(), body.bytes.size());
  const Ref ref = heap_.allocate(layout.size_class);
  Record& record = *new (pool_.address(ref)) Record;
  record.id_size = static_cast<std::uint8_t>(id.copy(record.id_bytes(), id.size()));
  put_body(record, body, layout);
  by_id_.insert(ref);
  order_.insert(ref);
  join(ref, groups_.find_or_add(placement.group), placement, pinned, never);
  return ref;
}

Ref DeviceTable::rewrite(Ref ref, Body body) {
  const Record& old = (*this)[ref];
  const Layout layout = layout_for(ref, old.id_size, body.bytes.size());
  const std::uint64_t cost = cost_of(layout, body);
  count_bytes(old, static_cast<std::int64_t>(cost - cost_of(ref)));
  release_body(old);
  if (layout.size_class != old.size_class) {
    const Ref to = heap_.allocate(layout.size_class);
    std::memcpy(pool_.address(to), pool_.address(ref), sizeof(Record) + old.id_size);
    moved(ref, to);
    release_cell(ref, old.size_class);
    ref = to;
  }
  put_body((*this)[ref], body, layout);
  return ref;
}

void DeviceTable::erase(Ref ref) {
  const Record& record = (*this)[ref];
  leave(ref);
  groups_.remove_if_empty(record.group);
  by_id_.erase(ref);
  order_.erase(ref);
  release_body(record);
  release_cell(ref, record.size_class);
}

void DeviceTable::set_presence(Ref ref, const PresenceRecord& presence) {
  Record& record = (*this)[ref];
  count_presence(record, -1);
  record.presence = presence;
  count_presence(record, +1);
}

void DeviceTable::set_membership(Ref ref, const Placement& placement, bool pinned) {
  const GroupId old_group = (*this)[ref].group;
  const BootTime deadline = deadline_of(ref);
  leave(ref);
  join(ref, groups_.find_or_add(placement.group), placement, pinned, deadline);
  groups_.remove_if_empty(old_group);
}

BootTime DeviceTable::deadline_of(Ref ref) const {
  const Record& record = (*this)[ref];
  return group_of(ref).queue_of(record).deadline_at(record.queue_position);
}

void DeviceTable::reschedule(Ref ref, BootTime deadline) {
  group_of(ref).queue_of((*this)[ref]).reschedule(ref, deadline);
}

std::uint64_t DeviceTable::cost_of(Ref ref) const {
  const Record& record = (*this)[ref];
  std::string scratch;
  return cost_of({record.size_class, record.body_in_blob}, {body(ref, scratch), record.has_blobs});
}

std::uint64_t DeviceTable::cost_with(Ref ref, std::size_t id_size, Body body) const {
  return cost_of(layout_for(ref, id_size, body.bytes.size()), body);
}

std::uint64_t DeviceTable::cost_of(Layout layout, Body body) const {
  // A queue entry, two hash buckets, and a place in a page of the id order that is half full.
  constexpr std::size_t index_share = 28;
  std::uint64_t cost = heap_.cost_of(layout.size_class) + index_share;
  if (layout.body_in_blob) {
    cost += texts_.cost_of(body.bytes.size());
  }
  return body.has_blobs ? cost + cost_of_blobs(body.bytes) : cost;
}

std::uint64_t DeviceTable::cost_of_blobs(std::string_view body) const {
  std::uint64_t cost = 0;
  BodyReader reader(body);
  for (Entry entry; reader.read(entry);) {
    if (entry.value.is_blob()) {
      cost += texts_.cost_of(entry.value.blob_length());
    }
  }
  return cost;
}

DeviceTable::Layout DeviceTable::layout_for(Ref ref, std::size_t id_size,
                                            std::size_t body_size) const {
  const std::size_t head = sizeof(Record) + id_size;
  const bool in_blob = head + body_size > cell_sizes.back();
  const std::size_t needed = head + (in_blob ? PackedValue::blob_bytes : body_size);
  if (ref != no_ref) {
    // Values change length all the time, so a record stays in a cell that is slightly too large
    // rather than move back and forth between size classes.
    const SizeClass present = (*this)[ref].size_class;
    const std::size_t room = heap_.size_of(present);
    if (needed <= room && room - needed <= 8 + room / 8) {
      return {present, in_blob};
    }
  }
  return {heap_.class_for(needed), in_blob};
}

void DeviceTable::put_body(Record& record, Body body, Layout layout) {
  const std::string_view bytes = body.bytes;
  char* place = record.id_bytes() + record.id_size;
  if (layout.body_in_blob) {
    PackedValue::pack_blob(place, TextKind::note, texts_.add_blob(bytes), bytes.size());
    record.body_size = PackedValue::blob_bytes;
  } else {
    record.body_size = static_cast<std::uint16_t>(bytes.copy(place, bytes.size()));
  }
  record.size_class = layout.size_class;
  record.body_in_blob = layout.body_in_blob;
  record.has_blobs = body.has_blobs;
}

void DeviceTable::release_body(const Record& record) {
  if (record.body_in_blob) {
    texts_.release_blob(PackedValue::at(record.inline_body().data()).blob());
  }
}

void DeviceTable::release_cell(Ref ref, SizeClass size_class) {
  heap_.release(ref, size_class, [this](Ref from, Ref to) { moved(from, to); });
}

void DeviceTable::moved(Ref from, Ref to) {
  Group& group = group_of(to);
  by_id_.moved(from, to);
  order_.moved(from, to);
  group.queue_of((*this)[to]).moved(to);
  group.candidates.forget(from);
  candidates_.forget(from);
  if (followed_ == from) {
    followed_ = to;
  }
}

void DeviceTable::join(Ref ref, GroupId group, const Placement& placement, bool pinned,
                       BootTime deadline) {
  Record& record = (*this)[ref];
  record.group = group & 0x1FFF;
  record.source = placement.source;
  record.pinned = pinned;
  groups_[group].queue_of(record).add(ref, deadline);
  totals_.evictable += pinned ? 0 : 1;
  count_bytes(record, static_cast<std::int64_t>(cost_of(ref)));
  count_presence(record, +1);
}

void DeviceTable::leave(Ref ref) {
  const Record& record = (*this)[ref];
  Group& group = group_of(ref);
  group.queue_of(record).remove(ref);
  group.candidates.forget(ref);
  candidates_.forget(ref);
  totals_.evictable -= record.pinned ? 0 : 1;
  count_bytes(record, -static_cast<std::int64_t>(cost_of(ref)));
  count_presence(record, -1);
}

void DeviceTable::count_bytes(const Record& record, std::int64_t change) {
  Group& group = groups_[record.group];
  group.bytes += change;
  if (record.pinned) {
    group.pinned_bytes += change;
    totals_.pinned_bytes += change;
  }
}

void DeviceTable::count_presence(const Record& record, int change) {
  if (record.presence.placeholder) {
    totals_.placeholders += change;
  } else {
    totals_.devices += change;
    groups_[record.group].counts[static_cast<std::size_t>(record.presence.counted)] += change;
  }
  if (record.presence.problem) {
    groups_[record.group].problems += change;
  }
  if (record.presence.dirty) {
    totals_.dirty += change;
  }
}

}  // namespace edgestate::live
