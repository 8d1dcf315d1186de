#pragma once

#include <cstdint>

#include "storage/snapshot/watched_vfs.hpp"

namespace edgestate::snapshot {

/// Estimates the bytes that reach the disk: whole 4 KiB pages, counting a page again if it is
/// written after a sync.
class WriteMeter {
 public:
  /// Call it for every change, in order.
  std::uint64_t cost_of(const FileChange& change);

 private:
  /// Where the last write ended, unless there has been a sync since.
  std::int64_t unsynced_end_ = 0;
};

}  // namespace edgestate::snapshot
