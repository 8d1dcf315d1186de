#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/live/engine/liveness.hpp"
#include "storage/live/engine/state.hpp"

namespace edgestate::live {

/// A change to one device, from loading it to storing it. The device is edited through `draft()`
/// and `life()`; if the edit is dropped, or `commit` refuses it, the device is as it was.
class Edit {
 public:
  /// What `commit` may do for memory.
  enum class Room : std::uint8_t {
    evict,
    no_eviction,
    /// No eviction, and a new device may use the reserve.
    restore,
  };

  /// `ref` is the device's record, or `no_ref` for a new one.
  Edit(State& state, std::string_view id, Ref ref);

  bool is_new() const { return ref_ == no_ref; }
  const Policy& policy() const { return *policy_; }
  Draft& draft() { return state_.draft; }
  Life& life() { return life_; }
  /// Empty for none. Returns whether that is a change.
  bool set_bridge(std::string_view bridge);

  Outcome commit(Room room);

  // After a commit:
  Ref ref() const { return ref_; }
  ReadingsDue readings_due() const { return readings_due_; }
  /// Stores `life()` with its status brought up to date, and makes sure that the device's queue
  /// entry is not late. Returns whether listeners must be told of its status.
  bool settle_status();
  /// Tells listeners what became of the readings.
  void tell_update();

 private:
  Outcome reserve(Room room);
  void collect_changes();

  State& state_;
  std::string_view id_;
  Ref ref_;
  /// Worked out only where it is needed: for a new device, and when pinning may change.
  std::optional<Placement> placement_;
  const Policy* policy_;
  Life life_;
  std::optional<std::string_view> new_bridge_;
  ReadingsDue readings_due_;
  std::vector<std::string> erased_names_;
};

bool is_pinned(const Rules& rules, const Placement& placement, const Life& life);

/// Moves a device that is in a retired group to where the present settings put it.
void regroup(State& state, Ref ref);

}  // namespace edgestate::live
