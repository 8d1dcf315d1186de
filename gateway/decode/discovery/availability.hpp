#pragma once

#include <cstdint>

#include "gateway/decode/discovery/device.hpp"
#include "gateway/decode/discovery/store_access.hpp"

namespace edgestate::decode::discovery {

/// Works out from the words on availability topics which entities, devices and bridges are
/// unavailable, and tells the store.
class AvailabilityTracker {
 public:
  explicit AvailabilityTracker(const StoreAccess& store) : store_(store) {}

  /// Takes `Signal::in_message` of each of the device's signals on the topic. Returns whether
  /// `update_device` must follow.
  bool hear(Device& device, const Topic& topic);
  /// Tells the store if the topic is a bridge that has gone or come back, and says whether it has.
  bool update_bridge(Topic& topic);
  /// `announced` says that the device has just said itself that it is online.
  void update_device(const Device& device, bool announced = false);

  /// Counts a device among the watchers of its topics, or takes it out again.
  static void count_in(const Device& device, bool in);
  /// Copies the availability words that are known already to a device that was compiled anew.
  void carry_words(const Device& old, Device& device);
  /// Keeps the availability words beside the configs, since the broker does not retain them all.
  void save_words(const Device& device);
  void restore_words(Device& device);

  /// Whether the signal has said `available` since the broker was last lost.
  bool says_available(const Signal& signal) const;

 private:
  std::uint64_t connection() const { return store_.environment.outages + 1; }

  const StoreAccess& store_;
  std::uint64_t last_order_ = 0;
};

}  // namespace edgestate::decode::discovery
