#include "storage/live/records/device_table.hpp"

#include <cstring>
#include <new>

#include "storage/live/records/short_text.hpp"

namespace edgestate::live {
namespace {

std::optional<Entry> find_in(std::string_view body, TextId name) {
  BodyReader reader(body);
  for (Entry entry; reader.read(entry);) {
    if (entry.name == name) {
      return entry;
    }
  }
  return std::nullopt;
}

void put_segmented(Record& record, const SegmentedBody& body) {
  write_unaligned(record.id_bytes() + record.id_size, body);
  record.body_size = sizeof body;
  record.is_segmented = true;
}

}  // namespace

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

std::optional<Entry> DeviceTable::find_entry(Ref ref, TextId name, std::string& scratch) const {
  const Record& record = (*this)[ref];
  if (!record.is_segmented) {
    return find_in(record.inline_body(), name);
  }
  SegmentSearch search(texts_, record.segments(), name);
  for (TextId segment = search.next(); segment != no_text; segment = search.next()) {
    if (const auto entry = find_in(texts_.read_blob(segment, scratch), name)) {
      return entry;
    }
  }
  return std::nullopt;
}

Ref DeviceTable::insert(std::string_view id, const Contents& contents, const Placement& placement,
                        bool pinned) {
  const SizeClass size_class = class_for(no_ref, id.size(), contents);
  const Ref ref = heap_.allocate(size_class);
  Record& record = *new (pool_.address(ref)) Record;
  record.size_class = size_class;
  record.id_size = static_cast<std::uint8_t>(id.copy(record.id_bytes(), id.size()));
  put_contents(record, contents);
  by_id_.insert(ref);
  order_.insert(ref);
  join(ref, groups_.find_or_add(placement.group), placement, pinned, never);
  return ref;
}

Ref DeviceTable::rewrite(Ref ref, const Contents& contents) {
  Record& old = (*this)[ref];
  const std::uint64_t old_cost = cost_of(ref);
  if (contents.form == Contents::Form::changed_segments) {
    SegmentedBody stored = old.segments();
    replace_segments(texts_, stored, contents.parts);
    put_segmented(old, stored);
  } else {
    if (old.is_segmented) {
      release_segments(texts_, old.segments());
    }
    ref = resize(ref, class_for(ref, old.id_size, contents));
    put_contents((*this)[ref], contents);
  }
  count_bytes((*this)[ref], static_cast<std::int64_t>(cost_of(ref) - old_cost));
  return ref;
}

/// Moves all but the body to a cell of this size, unless the record has one already.
Ref DeviceTable::resize(Ref ref, SizeClass size_class) {
  const Record& old = (*this)[ref];
  if (size_class == old.size_class) {
    return ref;
  }
  const Ref to = heap_.allocate(size_class);
  std::memcpy(pool_.address(to), pool_.address(ref), sizeof(Record) + old.id_size);
  (*this)[to].size_class = size_class;
  moved(ref, to);
  release_cell(ref, old.size_class);
  return to;
}

void DeviceTable::erase(Ref ref) {
  const Record& record = (*this)[ref];
  leave(ref);
  groups_.remove_if_empty(record.group);
  by_id_.erase(ref);
  order_.erase(ref);
  if (record.is_segmented) {
    release_segments(texts_, record.segments());
  }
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
  const std::uint64_t cell = cost_of_cell(record.size_class);
  if (record.is_segmented) {
    return cell + record.segments().cost;
  }
  return cell + cost_of_blobs(texts_, {record.inline_body(), record.has_blobs});
}

std::uint64_t DeviceTable::cost_with(Ref ref, std::size_t id_size, const Contents& contents) const {
  const std::uint64_t cell = cost_of_cell(class_for(ref, id_size, contents));
  if (contents.form == Contents::Form::in_cell) {
    return cell + cost_of_blobs(texts_, contents.parts.front());
  }
  if (contents.form == Contents::Form::all_segments) {
    return cell + cost_of_segments(texts_, contents.parts);
  }
  return cell + cost_with_replacements(texts_, (*this)[ref].segments(), contents.parts);
}

std::uint64_t DeviceTable::cost_of_cell(SizeClass size_class) const {
  // A queue entry, two hash buckets, and a place in a page of the id order that is half full.
  constexpr std::size_t index_share = 28;
  return heap_.cost_of(size_class) + index_share;
}

SizeClass DeviceTable::class_for(Ref ref, std::size_t id_size, const Contents& contents) const {
  const std::size_t body_size = contents.form == Contents::Form::in_cell
                                    ? contents.parts.front().bytes.size()
                                    : sizeof(SegmentedBody);
  const std::size_t needed = sizeof(Record) + id_size + body_size;
  if (ref != no_ref) {
    // Values change length all the time, so a record stays in a cell that is slightly too large
    // rather than move back and forth between size classes.
    const SizeClass present = (*this)[ref].size_class;
    const std::size_t room = heap_.size_of(present);
    if (needed <= room && room - needed <= 8 + room / 8) {
      return present;
    }
  }
  return heap_.class_for(needed);
}

void DeviceTable::put_contents(Record& record, const Contents& contents) {
  if (contents.form != Contents::Form::in_cell) {
    put_segmented(record, add_segments(texts_, contents));
    return;
  }
  const Body& body = contents.parts.front();
  body.bytes.copy(record.id_bytes() + record.id_size, body.bytes.size());
  record.body_size = static_cast<std::uint16_t>(body.bytes.size());
  record.is_segmented = false;
  record.has_blobs = body.has_blobs;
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
