#pragma once

#include "gateway/mirror/backlog.hpp"
#include "gateway/mirror/job.hpp"
#include "storage/live/device_view.hpp"

namespace edgestate::mirror {

struct DeviceWrite {
  Write write;
  /// Readings looked at, stale ones included.
  std::size_t readings = 0;
  /// Whether it has a fresh `while_online` reading, whose deadline needs renewing.
  bool needs_renewal = false;
};

/// The write that brings a device's hash up to date after `change`.
///
/// A `while_online` reading follows the device's status, not its own messages. So every write moves
/// its deadline or removes it, whether it changed or not.
DeviceWrite make_write(const DeviceView& device, const Change& change, Duration while_online_ttl);

/// Roughly what it takes in memory.
std::size_t bytes_of(const Write& write);

}  // namespace edgestate::mirror
