#include "storage/snapshot/change_collector.hpp"

#include <algorithm>
#include <limits>

namespace edgestate::snapshot {
namespace {

// Either is a fraction of a millisecond of work.
constexpr std::size_t slice_bytes = std::size_t{40} << 10;
constexpr std::size_t slice_visits = 2048;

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

void ChangeCollector::start(bool rewrites) {
  rewrites_ = rewrites;
  needs_scan_ = rewrites || !confirmed_ || store_.stats().dirty > 0;
  confirmed_ = false;
  cursor_.clear();
  changed_bytes_ = 0;
  unchanged_bytes_ = 0;
  // A rewrite has no use for earlier removals, but an append that follows its failure has.
  removals_collected_ = rewrites ? removals_.size() : 0;
  lost_removals_ = lost_removals_ && !rewrites;
}

std::size_t ChangeCollector::collect_removals(Batch& batch) {
  std::size_t bytes = 0;
  while (removals_collected_ < removals_.size() && bytes < slice_bytes) {
    const std::size_t length = static_cast<unsigned char>(removals_[removals_collected_]);
    batch.rows.push_back({.device = removals_.substr(removals_collected_ + 1, length)});
    removals_collected_ += 1 + length;
    bytes += sizeof(Row) + length;
    changed_bytes_ += batch.rows.back().stored_bytes();
  }
  return bytes;
}

void ChangeCollector::collect(Batch& batch, BootTime now) {
  // Removals go first: a device may have come back since, and its row must be the later one.
  std::size_t bytes = collect_removals(batch);
  if (removals_collected_ < removals_.size()) {
    return;
  }
  std::size_t visits = 0;
  const std::string after = cursor_;
  const auto visit = [&](const DeviceView& device) {
    const bool changed = device.dirty() || device.saved_in() == number_;
    if (changed || rewrites_) {
      const Row& row = batch.rows.emplace_back(encoder_.encode(device));
      bytes += row.names.size() + row.stored_bytes();
      (changed ? changed_bytes_ : unchanged_bytes_) += row.stored_bytes();
    }
    if (changed) {
      store_.mark_saved(device, number_);
    }
    const bool goes_on = bytes < slice_bytes && ++visits < slice_visits;
    if (!goes_on) {
      cursor_ = device.id();
    }
    return goes_on;
  };
  batch.commits = !needs_scan_ || store_.scan(after, now, Scope::stored, visit);
}

void ChangeCollector::confirm() {
  confirmed_ = true;
  removals_.erase(0, removals_collected_);
  removals_.shrink_to_fit();
  removals_collected_ = 0;
  // 0 means never saved. A number that comes round again only costs its devices one more row.
  number_ = std::max(number_ + 1, restored_snapshot + 1);
}

double ChangeCollector::unchanged_share() const {
  return static_cast<double>(unchanged_bytes_) /
         static_cast<double>(std::max<std::uint64_t>(unchanged_bytes_ + changed_bytes_, 1));
}

}  // namespace edgestate::snapshot
