#pragma once

#include <cstdint>
#include <optional>

#include "storage/live/store.hpp"

namespace edgestate::snapshot {

/// The sizes of the rows that one snapshot writes.
struct RowSizes {
  std::uint64_t changed = 0;
  std::uint64_t unchanged = 0;
  /// What the readings in all of them would take as JSON objects.
  std::uint64_t as_json = 0;

  std::uint64_t total() const { return changed + unchanged; }
  double unchanged_share() const;
  /// How many copies of such rows the file and its WAL may hold between them. More copies mean
  /// fewer writes, but they should stay within three times the readings' JSON.
  double copies_allowed() const;
  /// What the log and its WAL may take after a compaction of these rows, if the next snapshot is
  /// likely to be one too. Otherwise 0.
  std::uint64_t room_for_compactions() const;
};

/// Follows how much of the log is outdated, to tell when a rewrite is worth its bytes.
///
/// The size of the live rows is known only after a restore or a rewrite. In between, it is taken to
/// follow the store's memory.
class LogSize {
 public:
  void measure(std::uint64_t log_bytes, std::uint64_t live_bytes, const StoreStats& store);
  void add(std::uint64_t bytes) { log_bytes_ += bytes; }
  /// Call it after each snapshot, once `measure` or `add` has had it.
  void learn(const RowSizes& rows, const StoreStats& store);

  /// Whether to rewrite the log: because appending would leave it too large, or because nearly
  /// every row must be written anyway. The limit on size is a little higher if a caller waits for
  /// the snapshot, so that compaction mostly falls to timed ones.
  bool wants_compaction(const StoreStats& store, bool is_awaited) const;
  /// The free pages that the file may keep for the log to grow into, for each page in use, once
  /// these rows are written.
  double most_free_share(const RowSizes& rows, bool replaces_log, const StoreStats& store) const;

 private:
  double live_bytes(const StoreStats& store) const;

  std::uint64_t log_bytes_ = 0;
  double live_bytes_per_store_byte_ = 0;
  /// Unknown until a snapshot has written nearly every row.
  std::optional<double> copies_allowed_;
  bool last_changed_nearly_all_ = false;
};

}  // namespace edgestate::snapshot
