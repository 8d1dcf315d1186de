#pragma once

#include <string>

#include "storage/live/time.hpp"

namespace edgestate {

/// How the boot clock maps to the date. Plain data, so that tests can fake any clock.
struct ClockState {
  /// Changes with each boot, as the boot clock starts again.
  std::string boot_id;
  /// Wall time minus boot time.
  Duration wall_offset{};
  /// Whether the date can be believed.
  bool synchronised = false;

  WallTime to_wall(BootTime at) const { return WallTime{at.time_since_epoch() + wall_offset}; }
  BootTime to_boot(WallTime at) const { return BootTime{at.time_since_epoch() - wall_offset}; }
};

BootTime boot_now();

/// Whether the date can be believed, from the result of `adjtimex` and its `maxerror`.
bool is_synchronised(int kernel_state, std::chrono::microseconds maximum_error);

/// The machine's clocks.
class SystemClock {
 public:
  /// `trusted` believes the date without a time service, for a machine with an RTC.
  explicit SystemClock(bool trusted);

  /// Reads the clocks again, to pick up a step of the date or a change in synchronisation.
  void refresh();
  const ClockState& state() const { return state_; }

 private:
  bool trusted_;
  ClockState state_;
};

/// RFC 3339 in UTC with milliseconds: 2026-03-01T10:00:00.000Z.
std::string format_time(WallTime at);

}  // namespace edgestate
