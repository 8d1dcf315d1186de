#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "storage/live/time.hpp"

namespace edgestate {

/// Tells systemd how the gateway is doing, by the protocol of sd_notify(3). Without
/// `NOTIFY_SOCKET` in the environment it does nothing.
class ServiceManager {
 public:
  ServiceManager();

  void ready() const;
  /// To be followed by `ready`, whatever becomes of the reload.
  void reloading() const;
  void stopping() const;
  /// Feeds the watchdog when that is due. Call it often, from the thread that must not hang.
  void keep_alive(BootTime now);
  BootTime next_due() const { return watchdog_period_ ? next_watchdog_ : BootTime::max(); }

 private:
  void notify(std::string_view state) const;

  std::string address_;
  std::optional<Duration> watchdog_period_;
  BootTime next_watchdog_;
};

}  // namespace edgestate
