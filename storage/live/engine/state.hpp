#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "storage/live/device_view.hpp"
#include "storage/live/engine/draft.hpp"
#include "storage/live/engine/pending_settings.hpp"
#include "storage/live/engine/use_clock.hpp"
#include "storage/live/presence/assessment.hpp"
#include "storage/live/records/device_table.hpp"

namespace edgestate::live {

/// A pass over every device, in slices, after a change of conditions or settings.
struct Sweep {
  bool running = false;
  /// A new pass is needed. It starts after any running one, which has already passed some devices.
  bool wanted = false;
  bool ends_reassessment = false;
  bool resets_use_stamps = false;
  std::string after;
};

/// A store's whole state. The other files in this folder hold the operations on it.
struct State {
  State(StoreSettings settings, BootTime start, std::uint64_t seed)
      : texts(pool, seed),
        groups(pool, std::move(settings)),
        devices(pool, texts, groups, seed),
        conditions{.started = start},
        now(start),
        random(seed),
        draft(texts) {}

  const StoreSettings& settings() const { return groups.rules().settings(); }
  UseClock use_clock() const { return {settings().eviction, now}; }
  void advance_to(BootTime time) { now = std::max(now, time); }

  DeviceView view(Ref ref, BootTime at) const { return {*this, ref, devices[ref].id(), at}; }
  /// A view of an expected device that is absent. It has a placeholder, unless there was no room.
  DeviceView missing_view(std::string_view id, BootTime at) const {
    const Ref ref = devices.find(id);
    return {*this, ref != no_ref && devices[ref].presence.expected ? ref : no_ref, id, at};
  }

  const DeviceOverride* override_of(std::string_view id) const {
    const auto found = overrides.find(id);
    return found == overrides.end() ? nullptr : &found->second;
  }
  /// As `GroupTable::place`, where a device that the user watches is expected too.
  Placement place(std::string_view id) const {
    Placement placement = groups.place(id);
    placement.expected = expected.contains(id);
    return placement;
  }
  /// Whether this bridge, or any bridge that it sits behind, is down, and their last outage.
  BridgeState bridge_state(std::string_view bridge) const;
  Circumstances circumstances_of(Ref ref) const;
  /// Whether this record is an offline bridge that has devices behind it.
  bool holds_members_offline(Ref ref) const;

  template <typename Call>
  void tell(Call call) const {
    for (ChangeListener* listener : listeners) {
      call(*listener);
    }
  }

  BlockPool pool;
  TextTable texts;
  GroupTable groups;
  DeviceTable devices;

  Conditions conditions;
  /// The latest time that a call has given.
  BootTime now;
  Random random;
  std::vector<ChangeListener*> listeners;
  std::uint64_t expired = 0;
  std::uint64_t evicted = 0;

  std::map<std::string, DeviceOverride, std::less<>> overrides;
  /// The ids that groups expect or the user watches.
  std::set<std::string, std::less<>> expected;
  /// How far `place_expected` has got: expected ids after this one may have no placeholder yet.
  /// None once it has finished.
  std::optional<std::string> expected_placed_to;

  Sweep sweep;
  std::unique_ptr<PendingSettings> pending_settings;
  /// The group whose turn it is to have its queues popped.
  std::size_t next_group = 0;

  // Reused from one operation to the next.
  Draft draft;
  std::vector<FieldChange> changes;
};

}  // namespace edgestate::live
