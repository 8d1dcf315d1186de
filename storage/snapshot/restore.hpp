#pragma once

#include <cstdint>

#include "storage/snapshot/format.hpp"
#include "storage/snapshot/record_table.hpp"
#include "storage/snapshot/snapshot_file.hpp"
#include "storage/snapshot/snapshotter.hpp"

namespace edgestate::snapshot {

/// The `saved_in` of restored devices.
inline constexpr std::uint32_t restored_snapshot = 1;

struct Restored {
  RestoreReport report;
  /// This boot, with what an earlier run in it knew of the clock.
  Boot boot;
  /// Whether there is a reason to think that the clock will be synchronised.
  bool expects_clock = false;
  /// The file is damaged, or has devices that did not fit in the store.
  bool needs_rewrite = false;
  /// The file is corrupt, and could not be renamed aside.
  bool corrupt = false;
  std::uint64_t log_bytes = 0;
  std::uint64_t live_bytes = 0;
};

/// Fills an empty store and record table from the file. Sets a corrupt file aside, and keeps a copy
/// of one that does not fit. Throws `SnapshotError`.
Restored restore_store(Store& store, RecordTable& records, SnapshotFile& file,
                       const ClockState& clock, BootTime now);

/// Updates `boot` from the clock. A synchronised offset is kept if the time service is lost later.
void follow_clock(Boot& boot, const ClockState& clock);

}  // namespace edgestate::snapshot
