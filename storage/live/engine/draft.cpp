#include "storage/live/engine/draft.hpp"

#include <algorithm>
#include <utility>

#include "storage/live/records/short_text.hpp"
#include "storage/live/records/varint.hpp"

namespace edgestate::live {

void Draft::clear() {
  slots_.clear();
  index_.clear();
  arena_.release();
  readings_ = 0;
  notes_ = 0;
  value_bytes_ = 0;
  new_names_cost_ = 0;
  needs_settling_ = false;
  was_segmented_ = false;
  is_partial_ = false;
  has_new_slots_ = false;
  next_guess_ = 0;
  probes_ = 0;
}

void Draft::load(const Record& record) {
  clear();
  if (!record.is_segmented) {
    unpack(record.inline_body(), no_text);
    readings_ = static_cast<std::size_t>(std::ranges::count_if(slots_, &Slot::is_reading));
    notes_ = slots_.size() - readings_;
    return;
  }
  segmented_ = record.segments();
  unpacked_segments_.clear();
  readings_ = segmented_.readings;
  notes_ = segmented_.notes;
  was_segmented_ = true;
  is_partial_ = true;
}

// Flattened, here and below: these loops run for every field of every update.
[[gnu::flatten]] void Draft::unpack(std::string_view body, TextId segment) {
  // A copy, as the record may move while room is made for it.
  char* copy = allocate(body.size());
  BodyReader reader({copy, body.copy(copy, body.size())});
  for (Entry entry; reader.read(entry);) {
    const TextId blob = entry.value.is_blob() ? entry.value.blob() : no_text;
    slots_.emplace_back(entry, texts_.name(entry.name), blob, segment);
  }
  value_bytes_ += body.size();
}

void Draft::unpack_segment(TextId segment) {
  unpack(texts_.read_blob(segment, scratch_), segment);
  index_.clear();
}

void Draft::unpack_all() {
  if (!std::exchange(is_partial_, false)) {
    return;
  }
  const std::vector<Slot> edited = slots_;
  slots_.clear();
  index_.clear();
  next_guess_ = 0;
  for (const TextId segment : segments_of(texts_, segmented_)) {
    if (std::ranges::count(unpacked_segments_, segment) == 0) {
      unpack_segment(segment);
    } else {
      std::ranges::copy_if(edited, std::back_inserter(slots_),
                           [segment](const Slot& slot) { return slot.segment == segment; });
    }
  }
}

std::vector<Draft::Slot>& Draft::slots() {
  unpack_all();
  return slots_;
}

void Draft::index_if_worthwhile() {
  constexpr std::size_t probes_per_slot = 64;
  if (probes_ > slots_.size() * probes_per_slot && index_.empty()) {
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      index_.emplace(slots_[i].name, i);
    }
  }
}

Draft::Slot* Draft::find(std::string_view name) {
  Slot* slot = find_unpacked(name);
  return slot == nullptr && is_partial_ ? find_packed(name) : slot;
}

[[gnu::noinline]] Draft::Slot* Draft::find_packed(std::string_view name) {
  // A message with fields all over the device is quicker to merge with everything unpacked.
  constexpr std::size_t most_unpacked = 8;
  const TextId id = texts_.find_name(name);
  if (id == no_text) {
    return nullptr;
  }
  SegmentSearch search(texts_, segmented_, id);
  for (TextId segment = search.next(); segment != no_text; segment = search.next()) {
    if (std::ranges::count(unpacked_segments_, segment) > 0) {
      continue;
    }
    if (unpacked_segments_.size() == most_unpacked) {
      unpack_all();
      return find_unpacked(name);
    }
    unpacked_segments_.push_back(segment);
    unpack_segment(segment);
    const auto found =
        std::ranges::find_if(slots_, [id](const Slot& slot) { return slot.entry.name == id; });
    if (found != slots_.end()) {
      return &*found;
    }
  }
  return nullptr;
}

Draft::Slot* Draft::find_unpacked(std::string_view name) {
  index_if_worthwhile();
  if (!index_.empty()) {
    const auto found = index_.find(name);
    return found == index_.end() ? nullptr : &slots_[found->second];
  }
  std::size_t position = next_guess_;
  for (std::size_t left = slots_.size(); left > 0; --left) {
    position = position == slots_.size() ? 0 : position;
    Slot& slot = slots_[position++];
    if (same_short(slot.name, name)) {
      next_guess_ = position;
      return &slot;
    }
    ++probes_;
  }
  return nullptr;
}

Draft::Slot& Draft::add(std::string_view name) {
  unpack_all();
  if (!index_.empty()) {
    index_.emplace(name, slots_.size());
  }
  Slot& slot = slots_.emplace_back(Entry{}, name, no_text, no_text);
  slot.erased = true;
  has_new_slots_ = true;
  new_names_cost_ += texts_.cost_of(name.size());
  needs_settling_ = true;
  return slot;
}

std::vector<Draft::Slot*> Draft::subtree(std::string_view name) {
  unpack_all();
  std::vector<Slot*> found;
  if (Slot* slot = find(name)) {
    found.push_back(slot);
  }
  const std::string prefix = std::string(name) + '.';
  if (index_.empty()) {
    probes_ += slots_.size();
    for (Slot& slot : slots_) {
      if (slot.name.starts_with(prefix)) {
        found.push_back(&slot);
      }
    }
  }
  for (auto item = index_.lower_bound(prefix);
       item != index_.end() && item->first.starts_with(prefix); ++item) {
    found.push_back(&slots_[item->second]);
  }
  std::erase_if(found, [](const Slot* slot) { return !slot->is_reading(); });
  return found;
}

void Draft::set(Slot& slot, const Value& value, Stamp stamp) {
  slot.entry.stamp = stamp;
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    set_text(slot, TextKind::string, *text);
  } else if (const auto* array = std::get_if<JsonArray>(&value)) {
    set_text(slot, TextKind::array, array->json);
  } else {
    put(slot, PackedValue::pack_scalar(allocate(1 + longest_varint), value));
  }
}

std::optional<std::string> Draft::note(std::string_view key) {
  const Slot* slot = find(note_name(key));
  if (slot == nullptr || slot->erased) {
    return std::nullopt;
  }
  std::string scratch;
  return std::string(slot->new_blob.empty() ? slot->entry.value.text(texts_, scratch)
                                            : slot->new_blob);
}

void Draft::set_note(const NoteChange& note) {
  const std::string name = note_name(note.key);
  Slot* slot = find(name);
  if (!note.bytes) {
    if (slot != nullptr) {
      erase(*slot);
    }
    return;
  }
  if (slot == nullptr) {
    char* copy = allocate(name.size());
    slot = &add({copy, name.copy(copy, name.size())});
  }
  set_text(*slot, note.durable ? TextKind::durable_note : TextKind::note, *note.bytes);
}

void Draft::set_text(Slot& slot, TextKind kind, std::string_view text) {
  if (text.size() <= PackedValue::longest_inline_text) {
    put(slot, PackedValue::pack_text(allocate(2 + text.size()), kind, text));
    return;
  }
  put(slot, PackedValue::pack_blob(allocate(PackedValue::blob_bytes), kind, no_text, text.size()));
  slot.new_blob = text;
  needs_settling_ = true;
}

void Draft::put(Slot& slot, PackedValue value) {
  if (slot.erased) {
    slot.erased = false;
    ++(value.is_note() ? notes_ : readings_);
  }
  slot.entry.value = value;
  value_bytes_ += value.bytes().size();
  slot.new_blob = {};
  needs_settling_ = needs_settling_ || slot.old_blob != no_text;
}

void Draft::erase(Slot& slot) {
  if (!slot.erased) {
    slot.erased = true;
    --(slot.entry.value.is_note() ? notes_ : readings_);
    needs_settling_ = true;
  }
}

bool Draft::holds(const Slot& slot, const Value& value) {
  const auto* natural = std::get_if<std::uint64_t>(&value);
  if (natural != nullptr && std::in_range<std::int64_t>(*natural)) {
    return holds(slot, static_cast<std::int64_t>(*natural));
  }
  std::string scratch;
  return slot.new_blob.empty() && slot.entry.value.unpack(texts_, scratch) == value;
}

std::size_t Draft::content_bytes() {
  std::size_t bytes = 0;
  for (const Slot& slot : slots()) {
    if (!slot.erased) {
      const PackedValue value = slot.entry.value;
      bytes += slot.name.size() + (value.is_blob() ? value.blob_length() : value.bytes().size());
    }
  }
  return bytes;
}

Contents Draft::encode(std::size_t room_in_cell) {
  if (needs_settling_) {
    unpack_all();
  }
  // Segments are cut anew only for a new field. Expiry deletes fields without making room first, so
  // a deletion must never take more memory.
  const std::size_t entries = readings_ + notes_;
  const bool keeps_segments = was_segmented_ && !has_new_slots_ && entries > 0;
  if (!keeps_segments && entries <= room_in_cell) {
    form_ = Contents::Form::in_cell;
    pack();
    if (parts_.front().bytes.size() <= room_in_cell) {
      return contents();
    }
  }
  form_ = is_partial_ ? Contents::Form::changed_segments : Contents::Form::all_segments;
  pack();
  return contents();
}

void Draft::pack() {
  parts_.clear();
  char* out = allocate(value_bytes_ + slots_.size() * BodyWriter::entry_overhead);
  if (form_ == Contents::Form::in_cell) {
    parts_.push_back(pack(slots_, out));
    return;
  }
  for (std::size_t first = 0; first < slots_.size();) {
    const std::size_t end = end_of_segment(first);
    Body segment = pack(std::span(slots_).subspan(first, end - first), out);
    segment.replaces = slots_[first].segment;
    if (!segment.bytes.empty()) {
      parts_.push_back(segment);
    }
    out += segment.bytes.size();
    first = end;
  }
}

std::size_t Draft::end_of_segment(std::size_t first) const {
  const bool cuts_anew = has_new_slots_ || !was_segmented_;
  std::size_t end = first;
  for (std::size_t entries = 0; end < slots_.size(); ++end) {
    if (cuts_anew ? entries == entries_in_segment : slots_[end].segment != slots_[first].segment) {
      break;
    }
    entries += slots_[end].erased ? 0 : 1;
  }
  return end;
}

[[gnu::flatten]] Body Draft::pack(std::span<const Slot> slots, char* out) const {
  TextId longest_id = 0;
  if (needs_settling_) {
    // `settle` adds names before blobs, so new blobs cannot raise a new name's id.
    longest_id = texts_.id_bound(new_names_cost_);
  }
  BodyWriter writer(out);
  for (const Slot& slot : slots) {
    if (!slot.erased) {
      const Entry& entry = slot.entry;
      writer.write(entry.name == no_text ? longest_id : entry.name, entry);
    }
  }
  return writer.body();
}

Contents Draft::settle() {
  if (!needs_settling_) {
    return contents();
  }
  // Everything is given back before anything is taken, so memory never holds both.
  for (const Slot& slot : slots_) {
    const PackedValue value = slot.entry.value;
    if (slot.old_blob != no_text &&
        (slot.erased || !value.is_blob() || value.blob() != slot.old_blob)) {
      texts_.release_blob(slot.old_blob);
    }
    if (slot.erased && slot.entry.name != no_text) {
      texts_.release_name(slot.entry.name);
    }
  }
  for (Slot& slot : slots_) {
    if (!slot.erased && slot.entry.name == no_text) {
      slot.entry.name = texts_.use_name(slot.name);
    }
  }
  for (Slot& slot : slots_) {
    if (!slot.erased && !slot.new_blob.empty()) {
      slot.entry.value =
          PackedValue::pack_blob(allocate(PackedValue::blob_bytes), slot.entry.value.text_kind(),
                                 texts_.add_blob(slot.new_blob), slot.new_blob.size());
    }
  }
  pack();
  return contents();
}

}  // namespace edgestate::live
