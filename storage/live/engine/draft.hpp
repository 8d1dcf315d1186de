#pragma once

#include <array>
#include <map>
#include <memory_resource>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/live/records/record.hpp"

namespace edgestate::live {

/// A device's readings and notes, unpacked for editing. Nothing in the store changes until
/// `settle`, which is how an update applies whole or not at all.
///
/// The segments of a large device are unpacked only when a name in them is looked for, or when
/// something needs every slot.
class Draft {
 public:
  struct Slot {
    Slot(const Entry& stored, std::string_view field, TextId blob, TextId stored_in)
        : entry(stored), name(field), old_blob(blob), segment(stored_in) {}

    /// In a new slot, `entry.name` is `no_text` until `settle`.
    Entry entry;
    /// Valid until the text table changes.
    std::string_view name;
    bool erased = false;
    /// The change that set its value, if one did.
    const FieldChange* change = nullptr;
    /// The replayed change that made its value fresh again, if one did.
    const FieldChange* confirmed_by = nullptr;
    /// Text that is still to be put in a blob, and the blob that the stored record has.
    std::string_view new_blob;
    TextId old_blob;
    /// The segment that it was unpacked from; `no_text` if it is new or was in the cell.
    TextId segment;

    bool is_reading() const { return !erased && !entry.value.is_note(); }
  };

  explicit Draft(TextTable& texts) : texts_(texts) {}

  /// Starts an empty draft, for a new device.
  void clear();
  void load(const Record& record);
  /// Whether some segments are still packed.
  bool is_partial() const { return is_partial_; }
  void unpack_all();

  /// Every slot, in order.
  std::vector<Slot>& slots();
  /// The slots unpacked so far, which include all that were edited.
  const std::vector<Slot>& unpacked_slots() const { return slots_; }
  std::size_t readings() const { return readings_; }
  std::size_t notes() const { return notes_; }

  /// Null if there is none. It may be erased. Pointers last until more is unpacked, or added.
  Slot* find(std::string_view name);
  /// The new slot is erased until it is set. `name` must outlive the draft's use.
  Slot& add(std::string_view name);
  /// The reading with this name, and those whose names start with it and a dot.
  std::vector<Slot*> subtree(std::string_view name);

  std::optional<std::string> note(std::string_view key);

  /// Text must outlive the draft's use.
  void set(Slot& slot, const Value& value, Stamp stamp);
  void set_note(const NoteChange& note);
  void erase(Slot& slot);
  bool holds(const Slot& slot, const Value& value);

  /// The length of its names and values. It costs more than that to hold them.
  std::size_t content_bytes();
  /// Packs the slots, to find their cost. Until `settle`, new names have stand-in ids, so the
  /// result may be longer than the final one but never shorter.
  Contents encode(std::size_t room_in_cell);
  /// The most that its new names can cost.
  std::uint64_t cost_of_new_names() const { return new_names_cost_; }
  /// Gives back the names and blobs that it no longer needs, takes its new ones, and returns the
  /// contents to store. Call `encode` first.
  Contents settle();

 private:
  char* allocate(std::size_t bytes) { return static_cast<char*>(arena_.allocate(bytes, 1)); }
  void unpack(std::string_view body, TextId segment);
  void unpack_segment(TextId segment);
  Slot* find_unpacked(std::string_view name);
  Slot* find_packed(std::string_view name);
  void pack();
  Body pack(std::span<const Slot> slots, char* out) const;
  std::size_t end_of_segment(std::size_t first) const;
  Contents contents() const { return {form_, parts_, readings_, notes_}; }
  void set_text(Slot& slot, TextKind kind, std::string_view text);
  void put(Slot& slot, PackedValue value);
  void index_if_worthwhile();

  TextTable& texts_;
  std::vector<Slot> slots_;
  std::size_t readings_ = 0;
  std::size_t notes_ = 0;
  /// At least the size of all its values.
  std::size_t value_bytes_ = 0;
  std::uint64_t new_names_cost_ = 0;
  bool needs_settling_ = false;

  bool was_segmented_ = false;
  bool is_partial_ = false;
  bool has_new_slots_ = false;
  SegmentedBody segmented_;
  std::vector<TextId> unpacked_segments_;
  std::string scratch_;

  // Messages mostly list their fields in the same order, so a search starts after the last match.
  // The index takes over when that turns out slow.
  std::size_t next_guess_ = 0;
  std::size_t probes_ = 0;
  std::map<std::string_view, std::size_t> index_;

  Contents::Form form_ = Contents::Form::in_cell;
  std::vector<Body> parts_;
  std::array<char, 16384> first_arena_block_{};
  std::pmr::monotonic_buffer_resource arena_{first_arena_block_.data(), first_arena_block_.size()};
};

}  // namespace edgestate::live
