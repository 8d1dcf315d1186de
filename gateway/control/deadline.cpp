#include "gateway/control/deadline.hpp"

#include <algorithm>

namespace edgestate::control {

Deadline Deadline::after(Duration ttl, const ClockState& clock, BootTime now) {
  Deadline deadline{.boot_id = clock.boot_id, .at = now + ttl, .ttl = ttl};
  if (clock.synchronised) {
    deadline.date = clock.to_wall(deadline.at);
  }
  return deadline;
}

// A TTL that began before this boot ends no later than if it had begun with it.
std::optional<BootTime> Deadline::exact(const ClockState& clock) const {
  if (boot_id == clock.boot_id) {
    return at;
  }
  if (date && clock.synchronised) {
    return std::min(clock.to_boot(*date), BootTime{ttl});
  }
  return std::nullopt;
}

BootTime Deadline::latest(const ClockState& clock) const {
  return exact(clock).value_or(BootTime{ttl});
}

}  // namespace edgestate::control
