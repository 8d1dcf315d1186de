#pragma once

#include <cstdint>
#include <string_view>

#include "storage/live/engine/state.hpp"

namespace edgestate::live {

/// Evicts one device from `group` or, if that is null, from any group. Returns false if none can be
/// evicted. It spares `DeviceTable::followed`. Evicting a group's last device destroys the group.
bool evict_one(State& state, Group* group);

/// The memory that a write needs.
struct Demand {
  std::string_view group;
  /// What the device adds to its group.
  std::int64_t growth = 0;
  /// What it adds to the store besides: names, and a new group.
  std::uint64_t shared = 0;
  /// What the write adds to memory that eviction cannot free for it.
  std::int64_t unevictable = 0;
  bool may_evict = true;
  /// Whether it may use the last 1/64 of the cap, which new devices leave free for known ones.
  bool may_use_reserve = false;
};

/// Makes room under the group's cap and the store's, or says which is full.
Outcome make_room(State& state, const Demand& demand);

}  // namespace edgestate::live
