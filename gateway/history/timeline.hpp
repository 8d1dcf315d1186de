#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "storage/clock/system_clock.hpp"
#include "storage/snapshot/records.hpp"
#include "storage/snapshot/snapshotter.hpp"

// History is written under "saved" dates, which only move forward, whatever the machine's clock
// does. They are the true dates as long as that clock is right. When it is set, the saved dates
// stay as they are, and a correction turns them into the "shown" dates that users see.

namespace edgestate::history {

/// A stretch of saved dates that share a correction.
struct Era {
  WallTime start;
  WallTime end;
  Duration correction{};
};

/// Converts between saved and shown dates, and keeps their order. A copy is safe on any thread.
class Dates {
 public:
  /// An era whose dates would run into those of the next is moved back.
  explicit Dates(std::vector<Era> eras = {{}});

  WallTime shown(WallTime saved) const;
  WallTime saved(WallTime shown) const;

 private:
  std::vector<Era> eras_;
};

/// Keeps the eras, across steps of the clock, restarts and reboots.
class Timeline {
 public:
  Timeline(Records& records, const ClockState& clock, const std::optional<LastRun>& last_run,
           BootTime now);

  /// Erases the timeline while history is off. Otherwise that time would later be recorded as an
  /// outage of the gateway.
  static void forget(Records& records);

  bool has_stepped(const ClockState& clock, BootTime now) const;
  /// Takes in a step of the clock, or its synchronisation.
  void follow(const ClockState& clock, BootTime now);
  /// Records that the gateway is running now.
  void save(BootTime now);
  /// The saved date before which entries are older than `keep`. Setting the clock ages nothing.
  WallTime expire(Duration keep, BootTime now);

  const Dates& dates() const { return dates_; }
  WallTime shown(BootTime at) const;
  WallTime saved(BootTime at) const { return dates_.saved(shown(at)); }
  WallTime saved(Moment moment) const;
  /// The saved date at which the run before this one was last known to be running.
  std::optional<WallTime> last_stop() const { return last_stop_; }
  /// The saved date before which nothing is known.
  WallTime horizon() const { return horizon_; }

 private:
  bool load();
  void begin_boot(const ClockState& clock, BootTime now);
  void skip_to_shown_date(BootTime now);

  Records& records_;
  std::string boot_id_;
  std::vector<Era> eras_;
  /// How many of the last eras are this boot's. Setting the clock corrects them all.
  std::size_t eras_of_boot_ = 1;
  /// Saved date minus boot time, in the last era.
  Duration offset_{};
  /// Whether the clock has been synchronised in this boot.
  bool trusted_ = false;
  WallTime horizon_;
  std::optional<WallTime> last_stop_;
  Dates dates_;
};

}  // namespace edgestate::history
