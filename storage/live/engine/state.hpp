#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "storage/live/device_view.hpp"
#include "storage/live/engine/draft.hpp"
#include "storage/live/engine/settings_trial.hpp"
#include "storage/live/engine/use_clock.hpp"
#include "storage/live/records/device_table.hpp"

namespace edgestate::live {

inline constexpr BootTime long_ago{-forever * 4};

/// When each bridge last came back. Those whose names' ids collide share a time, which keeps the
/// size fixed and can only lengthen their devices' grace.
class BridgeReturns {
 public:
  BridgeReturns() { times_.fill(long_ago); }

  void set(TextId bridge, BootTime at) { times_[bridge % times_.size()] = at; }
  BootTime of(TextId bridge) const { return times_[bridge % times_.size()]; }

 private:
  std::array<BootTime, 1024> times_;
};

/// What bears on many devices' status at once.
struct Conditions {
  BootTime started;
  bool broker_connected = true;
  BootTime broker_lost_at = long_ago;
  BootTime broker_back_at = long_ago;
  std::optional<Duration> wall_offset;
  BootTime wall_offset_since;
  BridgeReturns bridge_back_at;
};

/// A pass over every device, in slices, after a change of conditions or settings.
struct Sweep {
  bool running = false;
  /// Another pass is to follow, as the one that is running has gone by some devices.
  bool wanted = false;
  bool ends_reassessment = false;
  bool resets_use_stamps = false;
  std::string after;
};

/// All of a store. The files of this folder are its operations.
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
  /// Of an expected device that is not there.
  DeviceView missing_view(std::string_view id, BootTime at) const {
    return {*this, no_ref, id, at};
  }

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

  Sweep sweep;
  std::unique_ptr<SettingsTrial> trial;
  /// The group whose turn it is to have its queues popped.
  std::size_t next_group = 0;

  // Reused from one operation to the next.
  Draft draft;
  std::vector<FieldChange> changes;
};

}  // namespace edgestate::live
