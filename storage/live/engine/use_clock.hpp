#pragma once

#include <cstdint>
#include <random>

#include "storage/live/settings.hpp"

namespace edgestate::live {

using Random = std::mt19937_64;

/// Reads and writes the 24 bits in which a device records its use, at one instant.
///
/// Under LRU they are a count of seconds, which wraps after 194 days. Under LFU they are 16 bits of
/// minutes and an 8-bit counter that rises with the logarithm of use and falls by one a minute.
class UseClock {
 public:
  static constexpr std::uint32_t stamp_mask = 0xFFFFFF;

  UseClock(EvictionPolicy policy, BootTime now);

  /// For a device that has been used once.
  std::uint32_t first_stamp() const;
  std::uint32_t after_use(std::uint32_t stamp, Random& random) const;
  /// Higher for a better victim.
  std::uint32_t idleness(std::uint32_t stamp) const;

 private:
  std::uint32_t idle_minutes(std::uint32_t stamp) const;
  std::uint32_t decayed_counter(std::uint32_t stamp) const;

  bool counts_frequency_;
  /// Seconds or minutes.
  std::uint32_t tick_;
};

}  // namespace edgestate::live
