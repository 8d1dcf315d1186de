#pragma once

#include <optional>
#include <string_view>

#include "storage/live/presence/conditions.hpp"
#include "storage/live/presence/presence_record.hpp"
#include "storage/live/records/rules.hpp"

namespace edgestate::live {

/// All that bears on a device's status besides its own evidence.
struct Circumstances {
  const Conditions& conditions;
  const Policy& policy;
  const DeviceOverride* user = nullptr;
  BridgeState bridge;
};

/// When a reading turns stale, and when it is deleted.
struct Lifetime {
  BootTime stale_at;
  /// `never` for a `while_online` reading, which goes only with its device.
  BootTime delete_at;
};

/// A device's status, its readings' freshness and its `problem` flag, worked out for one instant.
class Assessment {
 public:
  Assessment(const PresenceRecord& record, const Circumstances& circumstances, BootTime now);

  Presence presence() const { return presence_; }
  bool problem() const;
  Moment since() const;
  std::optional<BootTime> muted_until() const;

  /// How long the device may go unheard before it turns silent.
  Ttl timeout() const { return timeout_; }
  /// When it turns silent if nothing more is heard; `never` if no timer runs.
  BootTime silent_at() const { return silent_at_; }

  Ttl ttl_of(std::string_view field, CompactTtl default_ttl) const;
  Lifetime lifetime_of(Moment measured, ReadingState state, Ttl ttl) const;

  /// Until when a broker or bridge outage explains the device's status, so that listeners are not
  /// told of the change. `never` while the outage lasts.
  BootTime excused_until() const;
  /// Whether the device itself has failed. Unlike `problem`, it ignores a mute, and is not raised
  /// just because the device's bridge is down.
  bool at_fault() const;
  /// When its status, `excused_until` grace or `problem` next changes if no message comes; `never`
  /// if none will.
  BootTime next_change() const;
  /// When it may be deleted, if it has no reading with a TTL.
  BootTime delete_at() const;

 private:
  Ttl with_learning(Ttl ttl) const;
  BootTime find_silent_at() const;
  Presence find_presence() const;
  BootTime end_of_grace(const Outage& outage) const;
  BootTime end_of_first_timeout() const;
  BootTime judged_from() const;

  const PresenceRecord& record_;
  const Conditions& conditions_;
  const Policy& policy_;
  const DeviceOverride* user_;
  BridgeState bridge_;
  BootTime now_;

  /// The TTL of its readings, unless a field has its own, and whether the user chose it.
  Ttl ttl_;
  bool user_set_ttl_ = false;
  Ttl timeout_;
  BootTime silent_at_;
  Presence presence_;
};

}  // namespace edgestate::live
