#pragma once

#include <cstdint>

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
  /// A hash of `Write::expires_as_one` and the names of the fresh readings that `follows_status`. A
  /// partial write is right only if the device's last write had the same layout.
  std::uint32_t layout = 0;
};

/// Whether a reading's deadline depends on its device's status, and not only on its own messages.
inline bool follows_status(Ttl ttl) {
  return ttl.is_while_online() || ttl.is_learned();
}

/// The write that brings a device's hash up to date after `change`. It moves the deadline of each
/// reading that follows the status, whether that changed or not.
DeviceWrite make_write(const DeviceView& device, const Change& change, Duration while_online_ttl);

/// How long after a write its `while_online` deadlines are moved. Renewals are all the traffic of
/// an idle site, so they come as late as they can and still arrive in time over a slow link.
Duration renewal_period(Duration while_online_ttl);

/// Roughly what it takes in memory.
std::size_t bytes_of(const Write& write);

}  // namespace edgestate::mirror
