#pragma once

#include <chrono>
#include <cstdint>

namespace edgestate {

using Duration = std::chrono::milliseconds;

/// Time since boot: setting the date does not move it. Times before this boot are negative.
struct BootClock {
  using duration = Duration;
};
using BootTime = std::chrono::time_point<BootClock, Duration>;
using WallTime = std::chrono::sys_time<Duration>;

/// The longest duration the store takes. Small enough that sums of it never overflow.
inline constexpr Duration forever = std::chrono::days{365'000};

/// When something happened, as far as that is known.
class Moment {
 public:
  enum class Kind : std::uint8_t {
    known,
    /// Of unknown age. `boot_time()` is when the store learnt of it, where `keep_stale` starts.
    unknown,
    /// Has a date, but no age until `Store::set_wall_offset` ties dates to the boot clock.
    dated,
  };

  constexpr Moment() = default;
  constexpr Moment(Kind kind, Duration since_epoch) : since_epoch_(since_epoch), kind_(kind) {}

  static constexpr Moment known(BootTime at) { return {Kind::known, at.time_since_epoch()}; }
  static constexpr Moment unknown(BootTime learnt) {
    return {Kind::unknown, learnt.time_since_epoch()};
  }
  static constexpr Moment dated(WallTime at) { return {Kind::dated, at.time_since_epoch()}; }

  constexpr Kind kind() const { return kind_; }
  constexpr bool is_known() const { return kind_ == Kind::known; }
  constexpr Duration since_epoch() const { return since_epoch_; }
  constexpr BootTime boot_time() const { return BootTime{since_epoch_}; }
  constexpr WallTime wall_time() const { return WallTime{since_epoch_}; }

  friend constexpr bool operator==(const Moment&, const Moment&) = default;

 private:
  Duration since_epoch_{};
  Kind kind_ = Kind::unknown;
};

}  // namespace edgestate
