#include "storage/snapshot/change_collector.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace edgestate::snapshot {
namespace {

// A slice ends at either limit, which keeps it to a fraction of a millisecond.
constexpr std::size_t most_slice_bytes = std::size_t{32} << 10;
constexpr std::size_t most_slice_visits = 2048;

constexpr std::size_t most_listed = 1024;
constexpr std::uint64_t least_removal_bytes = std::uint64_t{128} << 10;

static_assert(limits::name_bytes <= std::numeric_limits<unsigned char>::max());

}  // namespace

ChangeCollector::ChangeCollector(Store& store) : store_(store) {
  store_.add_listener(*this);
}

ChangeCollector::~ChangeCollector() {
  store_.remove_listener(*this);
}

bool ChangeCollector::has_changes() const {
  return store_.stats().dirty > 0 || !removals_.empty() || lost_removals_;
}

void ChangeCollector::on_dirty(std::string_view id) {
  if (dirtied_.size() < most_listed) {
    dirtied_.emplace_back(id);
  }
}

void ChangeCollector::on_remove(const DeviceView& device, Removal /*cause*/) {
  if (device.saved_in() == 0 || lost_removals_) {
    return;
  }
  if (removals_.size() > least_removal_bytes && removals_.size() > store_.stats().max_bytes / 64) {
    lost_removals_ = true;
    return;
  }
  removals_ += static_cast<char>(device.id().size());
  removals_ += device.id();
}

void ChangeCollector::start(WriteKind kind) {
  const bool rewrites = kind == WriteKind::compaction || kind == WriteKind::rewrite;
  rewrites_ = rewrites;
  partial_ = kind == WriteKind::partial;
  if (partial_) {
    listed_.assign(included_.begin(), included_.end());
  } else {
    listed_ = std::exchange(dirtied_, {});
  }
  included_.clear();
  needs_scan_ = rewrites || !confirmed_ || listed_.size() == most_listed;
  confirmed_ = false;
  cursor_.clear();
  sizes_ = {};
  if (rewrites && std::exchange(lost_removals_, false)) {
    removals_.clear();
  }
  // A rewrite skips earlier removals. They are kept until it commits, as an append needs them if it
  // fails.
  removals_collected_ = rewrites ? removals_.size() : 0;
}

void ChangeCollector::collect(Batch& batch, BootTime now) {
  slice_bytes_ = 0;
  slice_visits_ = 0;
  if (partial_) {
    batch.commits = collect_included(batch, now);
    return;
  }
  // Removals go first: a device may have come back since, and its row must be the later one.
  batch.commits = collect_removals(batch, now) &&
                  (needs_scan_ ? collect_by_scan(batch, now) : collect_listed(batch, now));
}

bool ChangeCollector::slice_has_room() const {
  return slice_bytes_ < most_slice_bytes && slice_visits_ < most_slice_visits;
}

bool ChangeCollector::collect_removals(Batch& batch, BootTime now) {
  while (removals_collected_ < removals_.size() && slice_has_room()) {
    const std::size_t length = static_cast<unsigned char>(removals_[removals_collected_]);
    std::string id = removals_.substr(removals_collected_ + 1, length);
    removals_collected_ += 1 + length;
    collect_removal(batch, std::move(id), now);
  }
  return removals_collected_ == removals_.size();
}

void ChangeCollector::collect_removal(Batch& batch, std::string id, BootTime now) {
  ++slice_visits_;
  // Write no removal for a device that has come back and been saved by a partial write: the removal
  // would become its latest row.
  const auto device = store_.find(id, now, Scope::stored);
  if (!device || device->saved_in() == 0) {
    slice_bytes_ += sizeof(Row) + id.size();
    sizes_.changed += batch.rows.emplace_back(Row{.device = std::move(id)}).stored_bytes();
  }
}

bool ChangeCollector::collect_included(Batch& batch, BootTime now) {
  for (; !listed_.empty() && slice_has_room(); listed_.pop_back()) {
    const auto device = store_.find(listed_.back(), now, Scope::stored);
    if (device && device->dirty()) {
      collect_device(batch, *device);
    } else {
      collect_removal(batch, listed_.back(), now);
    }
  }
  return listed_.empty();
}

bool ChangeCollector::collect_listed(Batch& batch, BootTime now) {
  for (; !listed_.empty() && slice_has_room(); listed_.pop_back()) {
    const auto device = store_.find(listed_.back(), now, Scope::stored);
    if (device && device->dirty()) {
      collect_device(batch, *device);
    }
  }
  return listed_.empty();
}

bool ChangeCollector::collect_by_scan(Batch& batch, BootTime now) {
  const std::string after = cursor_;
  return store_.scan(after, now, Scope::stored, [&](const DeviceView& device) {
    collect_device(batch, device);
    const bool goes_on = slice_has_room();
    if (!goes_on) {
      cursor_ = device.id();
    }
    return goes_on;
  });
}

void ChangeCollector::collect_device(Batch& batch, const DeviceView& device) {
  ++slice_visits_;
  const bool changed = device.dirty() || device.saved_in() == number_;
  // Even a rewrite skips a placeholder that was never saved, as `on_remove` would not record its
  // removal.
  if (!changed && (!rewrites_ || device.saved_in() == 0)) {
    return;
  }
  const Row& row = batch.rows.emplace_back(encoder_.encode(device));
  slice_bytes_ += row.names.size() + row.stored_bytes();
  (changed ? sizes_.changed : sizes_.unchanged) += row.stored_bytes();
  sizes_.as_json += row.names.size() + row.values.size();
  if (changed) {
    store_.mark_saved(device, number_);
  }
}

void ChangeCollector::confirm() {
  confirmed_ = true;
  listed_.clear();
  listed_.shrink_to_fit();
  removals_.erase(0, removals_collected_);
  removals_.shrink_to_fit();
  removals_collected_ = 0;
  // On wrapping, skip 0 (never saved) and `restored_snapshot`. A reused number only makes its
  // devices be written once more.
  number_ = std::max(number_ + 1, restored_snapshot + 1);
}

}  // namespace edgestate::snapshot
