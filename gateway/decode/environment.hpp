#pragma once

#include <cstdint>
#include <string_view>

#include "gateway/core/message.hpp"
#include "storage/clock/system_clock.hpp"
#include "storage/live/store.hpp"

namespace edgestate::decode {

/// All that decoders can change.
class Effects {
 public:
  virtual ~Effects() = default;

  virtual Receipt observe(const Observation& observation, BootTime at) = 0;
  virtual Outcome rename(std::string_view from, std::string_view to, BootTime at) = 0;
  virtual void publish(Publication publication) = 0;
  /// The broker holds a retained command for this device.
  virtual void notice_retained_command(std::string_view id) = 0;
};

/// All that decoders can reach. What they must remember of a device is in the store, where it
/// counts against the cap and goes when the device goes.
struct Environment {
  const Store& store;
  const ClockState& clock;
  Effects& effects;
  /// While the date is suspect, a replayed message's payload time gives it a date but no age.
  bool awaiting_clock = false;
  /// How often the broker has been lost. Any message may have been missed each time.
  std::uint64_t outages = 0;
};

}  // namespace edgestate::decode
