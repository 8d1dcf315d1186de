#include "storage/snapshot/write_meter.hpp"

namespace edgestate::snapshot {

std::uint64_t WriteMeter::cost_of(const FileChange& change) {
  constexpr std::int64_t disk_page = 4096;
  if (change.kind != FileChange::Kind::write) {
    unsynced_end_ = 0;
    // A sync costs one page: a commit also changes the memory-mapped WAL index, which the VFS does
    // not see.
    return change.kind == FileChange::Kind::sync ? disk_page : 0;
  }
  const auto pages_below = [](std::int64_t offset) {
    return (offset + disk_page - 1) / disk_page;
  };
  const std::int64_t first =
      change.offset == unsynced_end_ ? pages_below(change.offset) : change.offset / disk_page;
  unsynced_end_ = change.offset + std::ssize(change.bytes);
  return (pages_below(unsynced_end_) - first) * disk_page;
}

}  // namespace edgestate::snapshot
