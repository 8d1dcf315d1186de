#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "storage/live/time.hpp"

namespace edgestate::live {

// Sentinels that lie before and after every real deadline, yet fit in a `PackedTime`.
inline constexpr BootTime long_ago{-forever * 4};
inline constexpr BootTime never{forever * 4};

/// A time in which devices could not be heard, because the broker or their bridge was away.
struct Outage {
  BootTime began = long_ago;
  BootTime ended = long_ago;
};

/// Each bridge's last outage, in a fixed table indexed by the `TextId` of its name. Bridges that
/// collide share an entry, which can only lengthen their devices' grace period.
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

/// The state of the broker, the bridges and the clock, which affects many devices' status at once.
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
    // A moment that still has only a date is from before the clock was synchronised, so it is older
    // than any known one.
    return other.is_known() || moment.kind() == Moment::Kind::unknown;
  }

  BootTime started;
  bool broker_connected = true;
  /// Goes up with each loss of the broker. A record with another number may have missed messages.
  std::uint16_t connection = 0;
  BootTime broker_lost_at = long_ago;
  /// The last broker outage. After a restart it begins when a restored device was last heard, so
  /// that it covers the gateway's own downtime.
  Outage broker_outage;
  /// The broker of this connection went back to an older save.
  bool replays_are_old = false;
  std::optional<Duration> wall_offset;
  BootTime wall_offset_since;
  BridgeOutages bridge_outages;
};

}  // namespace edgestate::live
