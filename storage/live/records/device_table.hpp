#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "storage/live/presence/conditions.hpp"
#include "storage/live/records/body.hpp"
#include "storage/live/records/group_table.hpp"
#include "storage/live/records/order_index.hpp"

namespace edgestate::live {

/// The records, with everything that points at one or adds them up: the hash index, the id order,
/// the groups' queues and counts, the eviction candidates.
///
/// Records move. A `Ref` is valid only until the next `rewrite` or `erase` of any record; use
/// `follow` to keep track of one across those calls.
class DeviceTable {
 public:
  static constexpr std::array<std::uint16_t, 32> cell_sizes{
      64,  72,  80,  88,  96,  104, 112, 120, 128, 136, 144, 152, 160, 168, 176, 192,
      208, 224, 240, 256, 272, 288, 312, 336, 368, 408, 448, 512, 584, 680, 816, 1024};

  struct Totals {
    std::uint64_t devices = 0;
    std::uint64_t placeholders = 0;
    std::uint64_t dirty = 0;
    std::uint64_t evictable = 0;
    std::uint64_t pinned_bytes = 0;

    friend bool operator==(const Totals&, const Totals&) = default;
  };

  DeviceTable(BlockPool& pool, TextTable& texts, GroupTable& groups, std::uint64_t seed);

  Ref find(std::string_view id) const;
  void prefetch_bucket(std::string_view id) const;
  void prefetch_record(std::string_view id) const;
  Record& operator[](Ref ref) const { return record_at(pool_, ref); }
  /// Visits the record's readings and notes in order, until `visit` returns false.
  template <typename Visit>
  void scan_entries(Ref ref, Visit visit) const;
  /// The entry's value is a view of the cell, or of `scratch`.
  std::optional<Entry> find_entry(Ref ref, TextId name, std::string& scratch) const;
  Group& group_of(Ref ref) const { return groups_[(*this)[ref].group]; }
  const Policy& policy_of(Ref ref) const { return group_of(ref).policies[(*this)[ref].source]; }

  /// The new record starts as a placeholder whose deadline is `never`.
  Ref insert(std::string_view id, const Contents& contents, const Placement& placement,
             bool pinned);
  /// Returns where the record is now.
  [[nodiscard]] Ref rewrite(Ref ref, const Contents& contents);
  /// The caller releases the names and blobs that the record refers to.
  void erase(Ref ref);

  void set_presence(Ref ref, const PresenceRecord& presence);
  void set_membership(Ref ref, const Placement& placement, bool pinned);

  BootTime deadline_of(Ref ref) const;
  void reschedule(Ref ref, BootTime deadline);

  /// What a record costs its group: its cell, its blobs, and its share of the indexes.
  std::uint64_t cost_of(Ref ref) const;
  /// What the record would cost with these contents. `ref` is `no_ref` for a new one.
  std::uint64_t cost_with(Ref ref, std::size_t id_size, const Contents& contents) const;
  /// The longest body that fits a cell.
  static std::size_t room_in_cell(std::size_t id_size) {
    return cell_sizes.back() - sizeof(Record) - id_size;
  }

  /// Keeps track of one record while others are evicted.
  void follow(Ref ref) { followed_ = ref; }
  Ref followed() const { return followed_; }

  const OrderIndex& order() const { return order_; }
  const CellHeap& heap() const { return heap_; }
  const Totals& totals() const { return totals_; }
  CandidatePool& candidates() { return candidates_; }
  std::size_t index_blocks() const { return by_id_.blocks() + order_.blocks(); }

  Ref& next_in_bucket(Ref ref) const { return (*this)[ref].next_in_bucket; }
  std::uint32_t hash_of(Ref ref) const { return hash_text((*this)[ref].id(), seed_); }

 private:
  SizeClass class_for(Ref ref, std::size_t id_size, const Contents& contents) const;
  std::uint64_t cost_of_cell(SizeClass size_class) const;
  void put_contents(Record& record, const Contents& contents);
  Ref resize(Ref ref, SizeClass size_class);
  void release_cell(Ref ref, SizeClass size_class);
  void moved(Ref from, Ref to);

  void join(Ref ref, GroupId group, const Placement& placement, bool pinned, BootTime deadline);
  void leave(Ref ref);
  void count_bytes(const Record& record, std::int64_t change);
  void count_presence(const Record& record, int change);

  BlockPool& pool_;
  TextTable& texts_;
  GroupTable& groups_;
  std::uint64_t seed_;
  CellHeap heap_;
  HashIndex<DeviceTable> by_id_;
  OrderIndex order_;
  CandidatePool candidates_;
  Totals totals_;
  Ref followed_ = no_ref;
};

template <typename Visit>
void DeviceTable::scan_entries(Ref ref, Visit visit) const {
  const auto scan = [&visit](std::string_view body) {
    BodyReader reader(body);
    for (Entry entry; reader.read(entry);) {
      if (!visit(entry)) {
        return false;
      }
    }
    return true;
  };
  const Record& record = (*this)[ref];
  if (!record.is_segmented) {
    scan(record.inline_body());
    return;
  }
  std::string scratch;
  for (const TextId segment : segments_of(texts_, record.segments())) {
    if (!scan(texts_.read_blob(segment, scratch))) {
      return;
    }
  }
}

}  // namespace edgestate::live
