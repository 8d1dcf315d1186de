#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "gateway/history/archive.hpp"
#include "storage/live/store.hpp"

namespace edgestate::history {

enum class OutageKind : std::uint8_t { device, bridge, broker, gateway };

inline constexpr std::array<std::string_view, 4> outage_kind_names{"device", "bridge", "broker",
                                                                   "gateway"};

inline std::string_view name_of(OutageKind kind) {
  return outage_kind_names.at(static_cast<std::size_t>(kind));
}

/// The kind of a saved outage, which its body begins with.
std::optional<OutageKind> kind_of(std::string_view body);

/// Turns what the store says into saved outages.
///
/// A device has an outage while the store finds it at fault, muted or not. Silence caused by a
/// bridge, the broker or a stop of the gateway is recorded as their outage, not the device's.
class OutageTracker {
 public:
  /// Takes up the outages that were open when the gateway stopped, and adds that stop.
  OutageTracker(const Store& store, Archive& archive, BootTime now);

  /// Opens, updates or closes the device's outage. It does no harm to call it more often.
  void review(const DeviceView& device);
  bool is_open(std::string_view device) const { return devices_.contains(device); }
  void remove(const DeviceView& device, Removal cause);
  void rename(std::string_view from, std::string_view to);
  void set_bridge(std::string_view bridge, bool online, BootTime now);
  /// Closes the outages of bridges that the store no longer holds to be offline.
  void review_bridges(BootTime now);
  void set_broker(bool connected, BootTime now);

  /// When the broker counts as down, if the first connection has still not been made by then.
  std::optional<BootTime> broker_due() const;

 private:
  struct Open {
    WallTime from;
    std::string body;
  };
  using OpenById = std::map<std::string, Open, std::less<>>;

  void resume(const StreamEntry& entry, WallTime stopped, BootTime now);
  void open(OpenById& outages, std::string_view id, WallTime from, std::string body);
  void close(OpenById& outages, std::string_view id, WallTime to, std::string_view removal = {});

  const Store& store_;
  Archive& archive_;
  OpenById devices_;
  OpenById bridges_;
  OpenById broker_;
  /// Set until the first connection.
  std::optional<BootTime> connecting_since_;
  /// The ends of recent outages, so that the next of the same device begins no earlier.
  std::map<std::string, WallTime, std::less<>> last_ends_;
};

}  // namespace edgestate::history
