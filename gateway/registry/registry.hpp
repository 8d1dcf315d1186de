#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "gateway/control/disk.hpp"
#include "gateway/registry/entry.hpp"
#include "storage/live/store.hpp"
#include "storage/snapshot/persistence.hpp"

namespace edgestate {

/// Keeps what the user says about devices, and hands it to the store, which applies it.
///
/// Make it once the store has been restored. A save's callback uses it, so no save may finish after
/// it is destroyed.
class Registry : private ChangeListener {
 public:
  using Visit = std::function<void(std::string_view id, const registry::Entry&)>;

  static constexpr std::size_t most_entries = 100'000;

  Registry(Store& store, Persistence& persistence, const ClockState& clock, BootTime now);
  ~Registry() override;
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;

  /// Empty if there is none.
  registry::Entry find(std::string_view id, BootTime now) const;
  /// Visits some of the entries above `after`, in id order. Returns where to go on, or none at the
  /// end.
  std::optional<std::string> scan(std::string_view after, BootTime now, const Visit& visit) const;

  /// Applies the entry at once, and calls `done` when it is on disk. If that fails, the entry stays
  /// in force and is saved later. Throws `control::Refusal`, having changed nothing.
  void set(std::string_view id, const registry::Entry& entry, BootTime now, Snapshotter::Done done);

  /// Does a slice of due work, and returns whether more is due. Call it at least once a second.
  bool step(BootTime now);

 private:
  void on_override(std::string_view id) override;

  void record(std::string_view id, const registry::Entry& entry);
  void apply(std::string_view id, const registry::Entry& entry, BootTime now);

  Store& store_;
  Persistence& persistence_;
  const ClockState& clock_;
  Records& records_;
  control::Disk disk_;
  /// The time of the last `step`.
  BootTime now_;

  // A sweep takes ended mutes out of the records, and dates the others once the clock is
  // synchronised. The store ends mutes on time by itself.
  std::optional<std::string> sweep_after_;
  BootTime first_mute_end_ = BootTime::max();
  BootTime next_sweep_;
  bool clock_synchronised_;
};

}  // namespace edgestate
