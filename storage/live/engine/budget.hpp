#pragma once

#include <cstdint>

#include "storage/live/engine/state.hpp"

namespace edgestate::live {

/// The memory that the store has taken.
std::uint64_t used_bytes(const State& state);

/// As `used_bytes`, less the empty cells in each size class's last block. Writes are checked
/// against this figure, because it changes by exactly a cell's cost and not by whole blocks.
std::uint64_t committed_bytes(const State& state);

/// The most that may be committed under a cap. The rest covers those empty cells, and the blocks
/// that the indexes may add during one write: that is why `used_bytes` never passes the cap.
std::uint64_t commit_limit(std::uint64_t max_memory);

/// How much of a slice of background work a device of this size uses up. A small one counts as 1.
inline std::uint64_t slice_weight(std::uint64_t bytes) {
  return 1 + bytes / 256;
}

}  // namespace edgestate::live
