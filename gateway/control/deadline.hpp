#pragma once

#include <optional>
#include <string>

#include "storage/clock/system_clock.hpp"

namespace edgestate::control {

/// The end of a TTL, in a form that means something after a restart or a reboot.
struct Deadline {
  std::string boot_id;
  /// On the clock of the boot that `boot_id` names.
  BootTime at;
  /// None if the clock was not synchronised.
  std::optional<WallTime> date;
  Duration ttl{};

  static Deadline after(Duration ttl, const ClockState& clock, BootTime now);

  /// On this boot's clock. None while the length of the downtime is unknown.
  std::optional<BootTime> exact(const ClockState& clock) const;
  /// When it has certainly passed.
  BootTime latest(const ClockState& clock) const;
};

}  // namespace edgestate::control
