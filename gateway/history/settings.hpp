#pragma once

#include <chrono>
#include <cstdint>

#include "gateway/settings/document.hpp"
#include "storage/live/time.hpp"

namespace edgestate {

struct HistoryOptions {
  /// For the latest values of fields.
  std::uint64_t max_memory = std::uint64_t{2} << 20;
  /// For outages and buckets.
  std::uint64_t max_disk = std::uint64_t{64} << 20;
  Duration keep = std::chrono::days{30};
};

PartKeys history_keys();

/// Throws `ConfigError`.
HistoryOptions read_history(const Entry& top);

void compare_history(const HistoryOptions& running, const HistoryOptions& wanted,
                     ChangedKeys& changed);

}  // namespace edgestate
