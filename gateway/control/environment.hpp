#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "gateway/core/message.hpp"
#include "gateway/decode/command_topic.hpp"
#include "storage/clock/system_clock.hpp"
#include "storage/live/store.hpp"
#include "storage/snapshot/persistence.hpp"

namespace edgestate::control {

/// All that leases and desired state can reach, so that tests can make up the time and the disk.
struct Environment {
  Store& store;
  const ClockState& clock;
  std::function<BootTime()> now;
  Persistence& persistence;
  std::function<std::optional<CommandTopic>(std::string_view id)> command_topic;
  /// Returns whether there was room in the queue.
  std::function<bool(Publication)> publish;
  /// Asks for a call of `Control::step` soon.
  std::function<void()> wake;
  /// The store was restored only in part, so leases may be missing from it.
  bool salvaged = false;
};

}  // namespace edgestate::control
