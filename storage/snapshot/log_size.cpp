#include "storage/snapshot/log_size.hpp"

#include <algorithm>

namespace edgestate::snapshot {
namespace {

// Compact when the log is twice the size of its live rows. That doubles the bytes written overall,
// and the file plus a rewrite's WAL peaks at three times the live rows.
constexpr double most_growth = 2;
constexpr double slack_bytes = 2 << 20;
constexpr double further_slack_bytes = 1 << 20;
// A nearly empty store is mostly fixed costs, so below this size a default ratio is used.
constexpr std::uint64_t least_telling_bytes = std::uint64_t{256} << 10;
constexpr double usual_bytes_per_store_byte = 0.5;

}  // namespace

void LogSize::measure(std::uint64_t log_bytes, std::uint64_t live_bytes, const StoreStats& store) {
  log_bytes_ = log_bytes;
  live_bytes_per_store_byte_ =
      live_bytes < least_telling_bytes
          ? usual_bytes_per_store_byte
          : static_cast<double>(live_bytes) /
                static_cast<double>(std::max(store.used_bytes, least_telling_bytes));
}

bool LogSize::wants_compaction(const StoreStats& store, bool is_awaited) const {
  const double live = live_bytes_per_store_byte_ * static_cast<double>(store.used_bytes);
  const double changed = live * static_cast<double>(store.dirty) /
                         static_cast<double>(std::max<std::uint64_t>(store.queue_entries, 1));
  const double slack = slack_bytes + (is_awaited ? further_slack_bytes : 0);
  return static_cast<double>(log_bytes_) + changed > most_growth * live + slack;
}

}  // namespace edgestate::snapshot
