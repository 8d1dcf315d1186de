#pragma once

#include <cstdint>

#include "storage/live/engine/state.hpp"

namespace edgestate::live {

/// The memory that the store has taken.
std::uint64_t used_bytes(const State& state);

/// As `used_bytes`, without the empty cells in each size's last block. Unlike it, this moves by
/// exactly a cell's cost when one comes or goes, so writes are admitted by it.
std::uint64_t committed_bytes(const State& state);

/// The most that may be committed under a cap. The rest covers those empty cells, and the blocks
/// that the indexes may add during one write: that is why `used_bytes` never passes the cap.
std::uint64_t commit_limit(std::uint64_t max_memory);

/// How many small devices one of this size counts as, in a slice of work.
inline std::uint64_t slice_weight(std::uint64_t bytes) {
  return 1 + bytes / 256;
}

}  // namespace edgestate::live
