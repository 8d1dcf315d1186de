#pragma once

#include <cstdint>

namespace edgestate::snapshot {

/// When to copy the WAL into the file.
///
/// A checkpoint copies each page once, however many snapshots have written it since the last one.
/// So snapshots that keep writing the same pages cost less if several share a checkpoint.
struct CheckpointPlan {
  /// The size of the WAL at which to checkpoint.
  std::uint64_t wal_bytes = 0;
  /// How many compactions share the checkpoint; 0 if it is small and needs no saving up.
  std::uint64_t compactions = 0;
};

/// Small snapshots write the same few pages of bookkeeping again and again.
inline constexpr std::uint64_t usual_checkpoint_bytes = std::uint64_t{1} << 20;

CheckpointPlan usual_checkpoints(std::uint64_t max_write_per_day);

/// For a log that every snapshot compacts into the same `compaction_bytes` of pages, with
/// `wal_room` for the WAL. Returns `usual` if that has no room for two compactions.
CheckpointPlan checkpoints_for_compactions(std::uint64_t compaction_bytes, std::uint64_t wal_room,
                                           const CheckpointPlan& usual);

}  // namespace edgestate::snapshot
