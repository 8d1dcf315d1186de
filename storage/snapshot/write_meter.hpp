#pragma once

#include <cstdint>

#include "storage/snapshot/watched_vfs.hpp"

namespace edgestate::snapshot {

/// Counts writes as the disk gets them: in whole pages, and a page again after each sync.
class WriteMeter {
 public:
  /// Call it for every change, in order.
  std::uint64_t cost_of(const FileChange& change);

 private:
  /// Where the last write ended, unless there has been a sync since.
  std::int64_t unsynced_end_ = 0;
};

}  // namespace edgestate::snapshot
