#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "storage/snapshot/watched_vfs.hpp"

namespace edgestate::snapshot {

/// Estimates the bytes that reach the disk. The kernel writes whole 4 KiB pages, each once for a
/// sync, unless it is short of memory and flushes early. SQLite may write a page twice before a
/// sync: in a large transaction it rewrites the header of every frame in the WAL.
class WriteMeter {
 public:
  /// Call it for every change, in order.
  std::uint64_t cost_of(const FileChange& change);

 private:
  /// For each file, which of its pages have changed since its last sync.
  std::map<std::string, std::vector<bool>, std::less<>> dirty_pages_;
};

}  // namespace edgestate::snapshot
