#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/live/device_view.hpp"
#include "storage/live/settings.hpp"
#include "storage/live/update.hpp"

namespace edgestate {

struct StoreStats {
  /// Neither placeholders nor missing devices count.
  std::uint64_t devices = 0;
  std::uint64_t placeholders = 0;
  std::uint64_t used_bytes = 0;
  std::uint64_t max_bytes = 0;
  /// Readings that the TTL queues found past their TTL.
  std::uint64_t expired = 0;
  std::uint64_t evicted = 0;
  /// One for each device and placeholder.
  std::uint64_t queue_entries = 0;
  /// Devices and placeholders that have changed since `Store::mark_saved`.
  std::uint64_t dirty = 0;
};

/// The counts by status follow `Store::maintain`, so they can be a tick behind a `DeviceView`.
struct GroupStats {
  std::string name;
  /// The sum of the four below.
  std::uint64_t devices = 0;
  std::uint64_t online = 0;
  std::uint64_t silent = 0;
  std::uint64_t offline = 0;
  std::uint64_t missing = 0;
  /// Without field names, which all groups share.
  std::uint64_t used_bytes = 0;
  std::optional<std::uint64_t> max_bytes;
  bool pinned = false;
  Ttl ttl = Ttl::while_online();
  Duration keep_stale{};
  /// How many of its devices are problems.
  std::uint64_t problems = 0;
};

enum class Scope : std::uint8_t {
  /// What users see: devices, and expected ones that are missing.
  listed,
  /// What takes memory: devices and placeholders.
  stored,
};

/// The live state of every device, within a memory cap.
///
/// One thread owns a store. It does no I/O and reads no clock: `now` is an argument. An update's
/// `now` is its arrival, which may be a little earlier than the `now` of the call before.
class Store {
 public:
  /// `seed` keys the hash of ids and drives sampling. Throws `std::invalid_argument` if `check`
  /// finds fault with the settings.
  Store(StoreSettings settings, BootTime now, std::uint64_t seed);
  ~Store();
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;

  /// What is wrong with the settings, if anything.
  static std::optional<std::string> check(const StoreSettings& settings);

  [[nodiscard]] Receipt observe(const Observation& observation, BootTime now);
  [[nodiscard]] Outcome apply(const Update& update, BootTime now);
  /// Gives a device another id, and removes whatever had that id. Its readings, status, rhythm and
  /// override go with it; its notes and its hold do not.
  [[nodiscard]] Outcome rename(std::string_view from, std::string_view to, BootTime now);

  /// Sets the user's override for an id, which need not exist. An empty override clears it.
  /// Overrides do not count against the cap, and are not saved with the devices.
  void set_override(std::string_view id, DeviceOverride wanted, BootTime now);
  /// Null if there is none. Valid until the store next changes.
  const DeviceOverride* override_of(std::string_view id) const;

  /// Prefetches for a coming update of this id. A lookup costs two cache misses, one in the index
  /// and one on the record: call these in this order, with other work after each.
  void prefetch_index(std::string_view id) const;
  void prefetch_device(std::string_view id) const;

  /// Does not count as use of the device for eviction; `touch` does.
  std::optional<DeviceView> find(std::string_view id, BootTime now,
                                 Scope scope = Scope::listed) const;
  /// Counts as use of the device, for eviction.
  void touch(std::string_view id, BootTime now);

  /// Visits the ids above `after` in byte order, until `visit` returns false. Returns whether it
  /// reached the end. To go on later, whatever changed meanwhile, pass the last id visited.
  bool scan(std::string_view after, BootTime now, Scope scope,
            const std::function<bool(const DeviceView&)>& visit) const;

  /// Does a slice of due work: expiry, regrouping, eviction down to a lowered cap. Returns whether
  /// more is due. Call it every 100 ms, or at `next_due`, and again soon while it returns true.
  bool maintain(BootTime now);
  /// No call of `maintain` has work before this time, unless the store changes meanwhile.
  BootTime next_due() const;

  /// Takes new settings, and applies them to stored devices over the next calls of `maintain`.
  /// `decided` is called, now or from `maintain`, with the reason if they are refused.
  void reconfigure(StoreSettings settings, BootTime now,
                   std::function<void(std::optional<std::string> refusal)> decided);

  /// Whether messages can arrive. True at first.
  void set_broker_connected(bool connected, BootTime now);
  /// Says that the broker of this connection went back to an older save. Until it is next lost, a
  /// replay replaces no reading of known age, and a replayed `online` holds for 15 minutes.
  void distrust_replays(BootTime now);
  /// Ties dates to the boot clock, which gives dated moments an age. `offset` is wall time minus
  /// boot time, from a synchronised clock. Only the first call counts.
  void set_wall_offset(Duration offset, BootTime now);

  /// Adds a device from a snapshot. It never evicts, leaves an id that is there alone, and tells no
  /// listener.
  [[nodiscard]] Outcome restore(const SavedDevice& device, BootTime now);
  /// Clears the dirty mark and records the snapshot's number. Allowed during a `scan`.
  void mark_saved(const DeviceView& device, std::uint32_t snapshot);
  /// Whether the settings protect this id from eviction.
  bool pins(std::string_view id) const;

  void add_listener(ChangeListener& listener);
  void remove_listener(ChangeListener& listener);

  StoreStats stats() const;
  /// By name: the configured groups, and the others that have devices.
  std::vector<GroupStats> groups() const;

  /// Checks every index, queue and count against the records; throws `std::logic_error`. Slow.
  void verify() const;

 private:
  std::unique_ptr<live::State> state_;
};

}  // namespace edgestate
