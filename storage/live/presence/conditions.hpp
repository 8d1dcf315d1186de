#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "storage/live/time.hpp"

namespace edgestate::live {

// Before and after any deadline, and still within a `PackedTime`.
inline constexpr BootTime long_ago{-forever * 4};
inline constexpr BootTime never{forever * 4};

/// A time in which devices could not be heard, because the broker or their bridge was away.
struct Outage {
  BootTime began = long_ago;
  BootTime ended = long_ago;
};

/// Each bridge's last outage, by the number of its name. Bridges whose numbers collide share one,
/// which keeps the size fixed and can only lengthen their devices' grace.
class BridgeOutages {
 public:
  Outage& of(std::uint32_t bridge) { return outages_[bridge % outages_.size()]; }
  const Outage& of(std::uint32_t bridge) const { return outages_[bridge % outages_.size()]; }

 private:
  std::array<Outage, 1024> outages_;
};

struct BridgeState {
  /// Since when it, or a bridge that it sits behind, has been offline.
  std::optional<Moment> down_since;
  /// The last outage of the bridges that it sits behind.
  Outage outer_outage;
};

/// What bears on many devices' status at once.
struct Conditions {
  /// Turns a dated moment into a known one, once the date can be trusted.
  Moment resolve(Moment moment) const {
    if (moment.kind() != Moment::Kind::dated || !wall_offset) {
      return moment;
    }
    const BootTime at{moment.since_epoch() - *wall_offset};
    // A date that turns out to lie ahead says nothing about age.
    return at <= wall_offset_since ? Moment::known(at) : Moment::unknown(started);
  }

  /// Where on the boot clock a timer that counts from the moment starts: at the moment itself if
  /// its age is known, and otherwise when the store learnt of it.
  BootTime start_of(Moment moment) const {
    moment = resolve(moment);
    return moment.kind() == Moment::Kind::dated ? started : moment.boot_time();
  }

  /// Whether `moment` counts as older than `other`. One of unknown age is older than any other.
  bool is_earlier(Moment moment, Moment other) const {
    moment = resolve(moment);
    other = resolve(other);
    if (moment.kind() == other.kind()) {
      return moment.kind() != Moment::Kind::unknown && moment.since_epoch() < other.since_epoch();
    }
    // What has only a date was measured before the clock could be trusted, so before anything
    // known.
    return other.is_known() || moment.kind() == Moment::Kind::unknown;
  }

  BootTime started;
  bool broker_connected = true;
  /// Goes up with each loss of the broker. A device that bears an older number has had a gap.
  std::uint16_t connection = 0;
  BootTime broker_lost_at = long_ago;
  /// After a restart it began before `broker_lost_at`: when a restored device was last heard.
  Outage broker_outage;
  /// The broker of this connection went back to an older save.
  bool replays_are_old = false;
  std::optional<Duration> wall_offset;
  BootTime wall_offset_since;
  BridgeOutages bridge_outages;
};

}  // namespace edgestate::live
