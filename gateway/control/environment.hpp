#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "gateway/core/message.hpp"
#include "gateway/decode/command_topic.hpp"
#include "storage/clock/system_clock.hpp"
#include "storage/live/store.hpp"
#include "storage/snapshot/persistence.hpp"

namespace edgestate::control {

/// What leases and desired state ask of the gateway, so that tests can make up the time and the
/// broker.
class Host : public Publisher {
 public:
  virtual BootTime now() const = 0;
  virtual std::optional<CommandTopic> command_topic(std::string_view id) const = 0;
  /// Asks for a call of `Control::step` soon.
  virtual void wake() = 0;
  /// These desired values have run out, and the device never reported them.
  virtual void on_unconfirmed(const DeviceView& device, std::span<const std::string> fields) = 0;
};

/// All that leases and desired state can reach.
struct Environment {
  Store& store;
  const ClockState& clock;
  Persistence& persistence;
  Host& host;
  /// The store was restored only in part, so leases may be missing from it.
  bool salvaged = false;

  BootTime now() const { return host.now(); }
};

}  // namespace edgestate::control
