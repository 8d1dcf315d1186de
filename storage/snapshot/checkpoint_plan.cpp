#include "storage/snapshot/checkpoint_plan.hpp"

#include <algorithm>

namespace edgestate::snapshot {

CheckpointPlan usual_checkpoints(std::uint64_t max_write_per_day) {
  if (max_write_per_day == 0) {
    return {usual_checkpoint_bytes};
  }
  // About five minutes of the write budget, as a larger checkpoint would delay the next snapshot.
  constexpr std::uint64_t least = 64 << 10;
  const std::uint64_t in_five_minutes = max_write_per_day / (24 * 60 / 5);
  return {std::clamp(in_five_minutes, least, usual_checkpoint_bytes)};
}

CheckpointPlan checkpoints_for_compactions(std::uint64_t compaction_bytes, std::uint64_t wal_room,
                                           const CheckpointPlan& usual) {
  // More would save little, and damage to the WAL loses every snapshot after it.
  constexpr std::uint64_t most_compactions = 8;
  // A compaction takes a little more in the WAL than in the file, and other saves come between two.
  const std::uint64_t each = compaction_bytes + compaction_bytes / 8;
  const std::uint64_t compactions =
      std::min(wal_room / std::max<std::uint64_t>(each, 1), most_compactions);
  if (compactions < 2) {
    return usual;
  }
  return {.wal_bytes = (compactions - 1) * each, .compactions = compactions};
}

}  // namespace edgestate::snapshot
