#pragma once

#include <cstdint>
#include <functional>

#include "gateway/core/message.hpp"
#include "storage/clock/system_clock.hpp"
#include "storage/live/store.hpp"

namespace edgestate::decode {

/// All that decoders can reach. They keep nothing about a device themselves: what they must
/// remember is in the store, where it counts against the cap and goes when the device goes.
struct Environment {
  const Store& store;
  const ClockState& clock;
  std::function<Outcome(const Update&, BootTime)> apply;
  std::function<void(Publication)> publish;
  /// Told of each device for which the broker holds a retained command. May be empty.
  std::function<void(std::string_view id)> on_retained_command;
  /// While the date is suspect, a replayed message's payload time gives it a date but no age.
  bool awaiting_clock = false;
  /// How often the broker has been lost. Any message may have been missed each time.
  std::uint64_t outages = 0;
};

}  // namespace edgestate::decode
