#include "storage/snapshot/write_meter.hpp"

#include <algorithm>

namespace edgestate::snapshot {

std::uint64_t WriteMeter::cost_of(const FileChange& change) {
  constexpr std::int64_t disk_page = 4096;
  if (change.kind != FileChange::Kind::write) {
    dirty_pages_.erase(std::string(change.path));
    // A sync costs one page: a commit also changes the memory-mapped WAL index, which the VFS does
    // not see.
    return change.kind == FileChange::Kind::sync ? disk_page : 0;
  }
  auto file = dirty_pages_.find(change.path);
  if (file == dirty_pages_.end()) {
    file = dirty_pages_.try_emplace(std::string(change.path)).first;
  }
  const std::int64_t end_offset = change.offset + std::ssize(change.bytes);
  const auto first = static_cast<std::size_t>(change.offset / disk_page);
  const auto end = static_cast<std::size_t>((end_offset + disk_page - 1) / disk_page);
  std::vector<bool>& is_dirty = file->second;
  is_dirty.resize(std::max(is_dirty.size(), end));
  std::uint64_t cost = 0;
  for (std::size_t page = first; page < end; ++page) {
    cost += is_dirty[page] ? 0 : disk_page;
    is_dirty[page] = true;
  }
  return cost;
}

}  // namespace edgestate::snapshot
