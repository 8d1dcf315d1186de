#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/live/engine/state.hpp"
#include "storage/live/presence/transitions.hpp"

namespace edgestate::live {

/// A change to one device, from loading it to storing it. The device is edited through `draft()`
/// and `record()`; if the edit is dropped, or `commit` refuses it, the device is as it was.
class Edit {
 public:
  /// How `commit` may find the memory that it needs.
  enum class Room : std::uint8_t {
    evict,
    no_eviction,
    /// No eviction, and a new device may use the 1/64 of the cap that is kept for known ones.
    restore,
  };

  /// `ref` is the device's record, or `no_ref` for a new one.
  Edit(State& state, std::string_view id, Ref ref);

  bool is_new() const { return ref_ == no_ref; }
  Draft& draft() { return state_.draft; }
  PresenceRecord& record() { return record_; }
  const Circumstances& circumstances() const { return circumstances_; }
  Assessment assess(BootTime at) const { return {record_, circumstances_, at}; }
  /// Sets the device's bridge; an empty id clears it. Returns whether the bridge changed.
  bool set_bridge(std::string_view bridge);
  /// Flags every reading as `after_gap`, because messages may have been missed.
  void mark_gap();

  Outcome commit(Room room);

  // After a commit:
  Ref ref() const { return ref_; }
  const Assessment& assessment() const { return *assessment_; }
  /// Whether the device is due for deletion: it has no reading with a TTL left, and is past
  /// `Assessment::delete_at`.
  bool has_run_out() const;
  /// When the device must next be reviewed, for an expiry or a change of status. Later than now.
  BootTime deadline() const;
  /// Stores `record()` as it stands, and makes sure that the device's queue entry is not late.
  void store_record();
  /// Tells listeners what became of the readings.
  void tell_update();
  void tell(News news);

 private:
  Outcome reserve(Room room);
  void unpack_if_lifetimes_change();
  void find_readings_due();
  void collect_changes();

  State& state_;
  std::string_view id_;
  Ref ref_;
  /// Worked out only where it is needed: for a new device, and when pinning may change.
  std::optional<Placement> placement_;
  Circumstances circumstances_;
  PresenceRecord record_;
  std::optional<std::string_view> new_bridge_;
  std::optional<Assessment> assessment_;
  /// When the first of its readings with a TTL turns stale or is deleted; none if it has none.
  std::optional<BootTime> readings_due_;
  std::vector<std::string> erased_names_;
};

bool is_pinned(const Rules& rules, const Placement& placement, const PresenceRecord& record);

/// Puts a device in the group, and the queue, that the present settings and overrides give it.
void place_anew(State& state, Ref ref);

}  // namespace edgestate::live
