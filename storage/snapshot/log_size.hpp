#pragma once

#include <cstdint>

#include "storage/live/store.hpp"

namespace edgestate::snapshot {

/// Follows how much of the log is outdated, to tell when a rewrite is worth its bytes.
///
/// The size of the live rows is known only after a restore or a rewrite. In between, it is taken to
/// follow the store's memory.
class LogSize {
 public:
  void measure(std::uint64_t log_bytes, std::uint64_t live_bytes, const StoreStats& store);
  void add(std::uint64_t bytes) { log_bytes_ += bytes; }
  /// Whether appending the store's changes would leave the log too large. The limit is a little
  /// higher if a caller waits for the snapshot, so that compaction mostly falls to timed ones.
  bool wants_compaction(const StoreStats& store, bool is_awaited) const;

 private:
  std::uint64_t log_bytes_ = 0;
  double live_bytes_per_store_byte_ = 0;
};

}  // namespace edgestate::snapshot
