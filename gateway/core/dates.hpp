#pragma once

#include <optional>

#include "storage/clock/system_clock.hpp"

namespace edgestate {

/// None if the moment has no date.
inline std::optional<WallTime> date_of(std::optional<Moment> moment, const ClockState& clock) {
  if (!moment || moment->kind() == Moment::Kind::unknown) {
    return std::nullopt;
  }
  return moment->is_known() ? clock.to_wall(moment->boot_time()) : moment->wall_time();
}

}  // namespace edgestate
