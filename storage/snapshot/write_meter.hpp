#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "storage/snapshot/watched_vfs.hpp"

namespace edgestate::snapshot {

/// Estimates the bytes that reach the disk. The kernel writes whole 4 KiB pages, each once for a
/// sync, however often it changed before. SQLite does go back: before it commits a large
/// transaction, it may rewrite the header of every frame in the WAL.
class WriteMeter {
 public:
  /// Call it for every change, in order.
  std::uint64_t cost_of(const FileChange& change);

 private:
  /// For each file, which of its pages have changed since its last sync.
  std::map<std::string, std::vector<bool>, std::less<>> dirty_pages_;
};

}  // namespace edgestate::snapshot
