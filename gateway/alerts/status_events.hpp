#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gateway/alerts/publishing.hpp"
#include "storage/clock/system_clock.hpp"
#include "storage/live/store.hpp"

namespace edgestate {

/// Publishes each change of status to `<prefix>/events`, for as long as it lives.
class StatusEvents : private ChangeListener {
 public:
  StatusEvents(Store& store, const ClockState& clock, std::string_view prefix, Publish publish);
  ~StatusEvents() override;
  StatusEvents(const StatusEvents&) = delete;
  StatusEvents& operator=(const StatusEvents&) = delete;

  void on_unconfirmed(const DeviceView& device, std::span<const std::string> fields) const;

 private:
  void on_status(const DeviceView& device) override;
  void on_remove(const DeviceView& device, Removal cause) override;
  void on_bridge(std::string_view bridge, bool online, BootTime now) override;
  void on_broker(bool connected, BootTime now) override;
  void send(std::string_view type, std::string_view members, BootTime at) const;

  Store& store_;
  const ClockState& clock_;
  std::string topic_;
  Publish publish_;
  std::optional<BootTime> broker_lost_;
};

}  // namespace edgestate
