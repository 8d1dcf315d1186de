#include "storage/live/engine/verify.hpp"

#include <map>
#include <stdexcept>

#include "storage/live/engine/budget.hpp"

namespace edgestate::live {
namespace {

void require(bool holds, const char* invariant) {
  if (!holds) {
    throw std::logic_error(std::string("broken store invariant: ") + invariant);
  }
}

struct GroupTally {
  std::size_t records = 0;
  std::uint64_t bytes = 0;
  std::uint64_t pinned_bytes = 0;
  std::array<std::uint32_t, 3> counts{};
  std::uint32_t problems = 0;
};

class Audit {
 public:
  explicit Audit(const State& state) : state_(state), devices_(state.devices) {}

  void run() {
    std::string_view previous;
    OrderIndex::Position position;
    for (Ref ref = devices_.order().next(position); ref != no_ref;
         ref = devices_.order().next(position)) {
      require(previous < devices_[ref].id(), "ids are in order");
      previous = devices_[ref].id();
      require(devices_.find(previous) == ref, "the hash index finds each record");
      count_record(ref);
      count_texts(ref);
    }
    require(totals_ == devices_.totals(), "totals are the sum of the records");
    require(totals_.devices + totals_.placeholders == devices_.heap().cells(),
            "each cell holds a record");
    require(record_cost_ == devices_.heap().cost(), "records are charged for their cells");
    check_texts();
    check_groups();
  }

 private:
  void count_record(Ref ref) {
    const Record& record = devices_[ref];
    const TtlQueue& queue = devices_.group_of(ref).queue_of(record);
    require(record.queue_position < queue.size() &&
                queue.record_at_position(record.queue_position) == ref,
            "each record has a queue entry");
    const std::uint64_t cost = devices_.cost_of(ref);
    GroupTally& group = groups_[record.group];
    ++group.records;
    group.bytes += cost;
    if (record.pinned) {
      group.pinned_bytes += cost;
      totals_.pinned_bytes += cost;
    } else {
      ++totals_.evictable;
    }
    if (record.presence.placeholder) {
      ++totals_.placeholders;
    } else {
      ++totals_.devices;
      ++group.counts.at(static_cast<std::size_t>(record.presence.counted));
    }
    group.problems += record.presence.problem ? 1 : 0;
    totals_.dirty += record.presence.dirty ? 1 : 0;
    record_cost_ += devices_.heap().cost_of(record.size_class);
  }

  void count_texts(Ref ref) {
    const Record& record = devices_[ref];
    if (record.presence.bridge != no_text) {
      ++name_uses_[record.presence.bridge];
    }
    std::size_t readings = 0;
    std::size_t notes = 0;
    std::uint64_t blob_cost = 0;
    std::string scratch;
    devices_.scan_entries(ref, [&](const Entry& entry) {
      require(devices_.find_entry(ref, entry.name, scratch).has_value(), "each entry is found");
      ++name_uses_[entry.name];
      ++(entry.value.is_note() ? notes : readings);
      if (entry.value.is_blob()) {
        blob_cost += count_blob(entry.value.blob());
      }
      return true;
    });
    if (record.is_segmented) {
      const SegmentedBody body = record.segments();
      require(body.readings == readings && body.notes == notes, "segments count their entries");
      require(body.cost == blob_cost + count_segments(body), "segments are charged for");
    }
  }

  /// Adds the blobs' cells to `blob_cells_`, and returns their cost in bytes.
  std::uint64_t count_segments(const SegmentedBody& body) {
    std::uint64_t cost = count_blob(body.directory);
    for (const TextId segment : segments_of(state_.texts, body)) {
      cost += count_blob(segment);
    }
    return cost;
  }

  std::uint64_t count_blob(TextId blob) {
    const std::size_t length = state_.texts.length_of_blob(blob);
    blob_cells_ += TextTable::cells_for(length);
    return state_.texts.cost_of(length);
  }

  void check_texts() const {
    const TextTable& texts = state_.texts;
    for (const auto& [id, uses] : name_uses_) {
      require(texts.uses_of(id) == uses, "a name counts its uses");
      require(texts.find_name(texts.name(id)) == id, "the index finds each name");
    }
    require(texts.names() == name_uses_.size(), "no name is unused");
    require(texts.heap().cells() == name_uses_.size() + blob_cells_, "no blob is unused");
  }

  void check_groups() {
    std::size_t blocks = devices_.heap().blocks() + devices_.index_blocks() +
                         state_.texts.heap().blocks() + state_.texts.table_blocks();
    std::uint64_t group_cost = 0;
    const auto& slots = state_.groups.slots();
    for (std::size_t id = 0; id < slots.size(); ++id) {
      if (!slots[id]) {
        continue;
      }
      const Group& group = *slots[id];
      const GroupTally& tally = groups_[static_cast<GroupId>(id)];
      require(tally.records > 0 && tally.records == group.evictable.size() + group.pinned.size(),
              "a group's queues have one entry for each of its records");
      require(tally.bytes == group.bytes && tally.pinned_bytes == group.pinned_bytes &&
                  tally.counts == group.counts && tally.problems == group.problems,
              "a group's counts are the sum of its records");
      check_heap_order(group.evictable);
      check_heap_order(group.pinned);
      blocks += group.evictable.blocks() + group.pinned.blocks();
      group_cost += GroupTable::cost_of(group.name);
    }
    require(blocks * block_cost + group_cost == used_bytes(state_),
            "used bytes are what the parts hold");
  }

  static void check_heap_order(const TtlQueue& queue) {
    for (std::size_t i = 1; i < queue.size(); ++i) {
      require(queue.deadline_at(TtlQueue::parent_of(i)) <= queue.deadline_at(i),
              "a queue is in order");
    }
  }

  const State& state_;
  const DeviceTable& devices_;
  DeviceTable::Totals totals_;
  std::map<GroupId, GroupTally> groups_;
  std::map<TextId, std::uint32_t> name_uses_;
  std::size_t blob_cells_ = 0;
  std::uint64_t record_cost_ = 0;
};

}  // namespace

void verify_state(const State& state) {
  Audit(state).run();
}

}  // namespace edgestate::live
