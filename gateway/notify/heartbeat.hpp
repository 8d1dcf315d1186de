#pragma once

#include <optional>
#include <string>

#include "gateway/notify/delivery.hpp"

namespace edgestate::notify {

/// Fetches a URL each minute while the gateway is healthy, so that a service elsewhere can raise
/// the alarm when that stops.
class Heartbeat {
 public:
  void reconfigure(const std::optional<client::Endpoint>& endpoint);
  void step(bool healthy, BootTime now);

  bool enabled() const { return endpoint_.has_value(); }
  /// Why the last fetch failed. Empty if it did not.
  const std::string& error() const { return error_; }
  std::optional<BootTime> last_sent() const { return last_sent_; }

 private:
  std::optional<client::Endpoint> endpoint_;
  std::future<DeliveryResult> attempt_;
  std::optional<BootTime> due_;
  std::optional<BootTime> last_sent_;
  std::string error_;
};

}  // namespace edgestate::notify
