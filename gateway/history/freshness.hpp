#pragma once

#include <algorithm>

#include "storage/live/device_view.hpp"

namespace edgestate::history {

/// When the reading turns or turned stale. `believed` is what this last returned for the field, or
/// `BootTime::max()` for a value that has just come.
inline BootTime end_of_freshness(const Reading& reading, BootTime believed, BootTime now) {
  if (reading.fresh) {
    return reading.fresh_until.value_or(BootTime::max());
  }
  const Moment measured = reading.stamp.measured;
  if (measured.is_known() && !reading.ttl.is_while_online()) {
    believed = std::min(believed, measured.boot_time() + reading.ttl.length());
  }
  return std::min(believed, now);
}

}  // namespace edgestate::history
