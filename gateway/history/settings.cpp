#include "gateway/history/settings.hpp"

#include "gateway/settings/values.hpp"

namespace edgestate {

PartKeys history_keys() {
  return {{"history", {"max_memory", "max_disk", "keep"}}};
}

HistoryOptions read_history(const Entry& top) {
  const Entry table = top.table("history");
  HistoryOptions history;
  if (const auto memory = table.find("max_memory")) {
    history.max_memory = to_size(memory->setting(), 0, std::uint64_t{1} << 30);
  }
  if (const auto disk = table.find("max_disk")) {
    history.max_disk = to_size(disk->setting(), 0, std::uint64_t{64} << 30);
  }
  if (const auto keep = table.find("keep")) {
    history.keep = to_duration(keep->setting(), std::chrono::seconds{1});
  }
  return history;
}

void compare_history(const HistoryOptions& running, const HistoryOptions& wanted,
                     ChangedKeys& changed) {
  changed.compare("history.max_memory", running.max_memory, wanted.max_memory);
  changed.compare("history.max_disk", running.max_disk, wanted.max_disk);
  changed.compare("history.keep", running.keep, wanted.keep);
}

}  // namespace edgestate
