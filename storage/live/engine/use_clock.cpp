#include "storage/live/engine/use_clock.hpp"

#include <algorithm>

namespace edgestate::live {
namespace {

// Above zero, so that a new device outlasts those that have been idle for minutes.
constexpr std::uint32_t first_count = 5;
constexpr std::uint32_t highest_count = 255;
constexpr std::uint32_t minute_mask = 0xFFFF;

template <typename Unit>
std::uint32_t ticks(BootTime now) {
  return static_cast<std::uint32_t>(std::chrono::floor<Unit>(now.time_since_epoch()).count());
}

}  // namespace

UseClock::UseClock(EvictionPolicy policy, BootTime now)
    : counts_frequency_(policy == EvictionPolicy::lfu),
      tick_(counts_frequency_ ? ticks<std::chrono::minutes>(now) & minute_mask
                              : ticks<std::chrono::seconds>(now) & stamp_mask) {}

std::uint32_t UseClock::first_stamp() const {
  return counts_frequency_ ? tick_ << 8 | first_count : tick_;
}

std::uint32_t UseClock::after_use(std::uint32_t stamp, Random& random) const {
  if (!counts_frequency_) {
    return tick_;
  }
  // Count from at least `first_count`. The counter of a sensor that reports every few minutes
  // decays to zero in between, yet it must rank above a device that was heard once.
  std::uint32_t count = std::max(decayed_counter(stamp), first_count);
  const std::uint32_t odds = (count - first_count) * 10 + 1;
  if (count < highest_count && random() % odds == 0) {
    ++count;
  }
  return tick_ << 8 | count;
}

std::uint32_t UseClock::idleness(std::uint32_t stamp) const {
  if (!counts_frequency_) {
    return (tick_ - stamp) & stamp_mask;
  }
  return (highest_count - decayed_counter(stamp)) << 16 | idle_minutes(stamp);
}

std::uint32_t UseClock::idle_minutes(std::uint32_t stamp) const {
  return (tick_ - (stamp >> 8)) & minute_mask;
}

std::uint32_t UseClock::decayed_counter(std::uint32_t stamp) const {
  const std::uint32_t count = stamp & highest_count;
  return count - std::min(count, idle_minutes(stamp));
}

}  // namespace edgestate::live
