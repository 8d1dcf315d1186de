#include "storage/snapshot/log_size.hpp"

#include <algorithm>

namespace edgestate::snapshot {
namespace {

constexpr double least_copies = 3;
constexpr double most_copies = 4;
constexpr double slack_bytes = 2 << 20;
constexpr double further_slack_bytes = 1 << 20;
constexpr std::uint64_t wal_slack_bytes = std::uint64_t{6} << 20;
// A nearly empty store is mostly fixed costs, so below this size a default ratio is used.
constexpr std::uint64_t least_telling_bytes = std::uint64_t{256} << 10;
constexpr double usual_bytes_per_store_byte = 0.5;
constexpr double nearly_all = 0.8;

double share(std::uint64_t part, std::uint64_t whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<std::uint64_t>(whole, 1));
}

}  // namespace

double RowSizes::unchanged_share() const {
  return share(unchanged, total());
}

double RowSizes::copies_allowed() const {
  constexpr double page_fill = 0.95;
  return std::clamp(3 * share(as_json, total()) * page_fill, least_copies, most_copies);
}

std::uint64_t RowSizes::room_for_compactions() const {
  if (changed < least_telling_bytes || share(changed, total()) < nearly_all) {
    return 0;
  }
  const double copies_bytes = copies_allowed() * static_cast<double>(total());
  return static_cast<std::uint64_t>(copies_bytes) + wal_slack_bytes;
}

void LogSize::measure(std::uint64_t log_bytes, std::uint64_t live_bytes, const StoreStats& store) {
  log_bytes_ = log_bytes;
  live_bytes_per_store_byte_ =
      live_bytes < least_telling_bytes
          ? usual_bytes_per_store_byte
          : share(live_bytes, std::max(store.used_bytes, least_telling_bytes));
}

double LogSize::live_bytes(const StoreStats& store) const {
  return live_bytes_per_store_byte_ * static_cast<double>(store.used_bytes);
}

void LogSize::learn(const RowSizes& rows, const StoreStats& store) {
  const double telling_bytes =
      std::max<double>(nearly_all * live_bytes(store), least_telling_bytes);
  last_changed_nearly_all_ = static_cast<double>(rows.changed) >= telling_bytes;
  if (static_cast<double>(rows.total()) >= telling_bytes) {
    copies_allowed_ = rows.copies_allowed();
  }
}

bool LogSize::wants_compaction(const StoreStats& store, bool is_awaited) const {
  // Most devices need not be most bytes, so the last snapshot must have been large as well.
  const double dirty = share(store.dirty, store.queue_entries);
  if (dirty >= nearly_all && last_changed_nearly_all_) {
    return true;
  }
  const double live = live_bytes(store);
  const double slack = slack_bytes + (is_awaited ? further_slack_bytes : 0);
  // The compaction itself puts one copy in the WAL.
  const double most_bytes = (copies_allowed_.value_or(least_copies) - 1) * live + slack;
  return static_cast<double>(log_bytes_) + dirty * live > most_bytes;
}

double LogSize::most_free_share(const RowSizes& rows, bool replaces_log,
                                const StoreStats& store) const {
  // One copy is the live rows, and one is the WAL's. The margin keeps a file of steady size from
  // shrinking after each compaction.
  constexpr double copies_not_free = 2;
  constexpr double margin = 0.25;
  if (replaces_log) {
    return rows.copies_allowed() - copies_not_free + margin;
  }
  const double live_share = live_bytes(store) / static_cast<double>(log_bytes_ + rows.total() + 1);
  const double copies = copies_allowed_.value_or(most_copies);
  return (copies - copies_not_free + margin) * std::min(live_share, 1.0);
}

}  // namespace edgestate::snapshot
