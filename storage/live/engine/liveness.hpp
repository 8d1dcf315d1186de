#pragma once

#include <optional>

#include "storage/live/engine/state.hpp"

namespace edgestate::live {

/// Turns a dated moment into a known one, once the date can be trusted.
Moment resolve(const Conditions& conditions, Moment moment);

/// The course of a reading that has a TTL.
struct Lifetime {
  /// `long_ago` for a reading of unknown age.
  BootTime stale_at;
  BootTime delete_at;
};

Lifetime lifetime_of(const Conditions& conditions, const Policy& policy, Moment measured,
                     Duration ttl);

/// Whether word that the device is online still holds.
bool is_vouched(const Conditions& conditions, const Life& life);
/// Whether this record is an offline bridge that has devices behind it.
bool holds_members_offline(const State& state, Ref ref);

/// The rules of status, for one device at one instant.
class Liveness {
 public:
  Liveness(const State& state, const Life& life, const Policy& policy, BootTime now);

  Presence presence() const { return presence_; }
  /// When an online device turns silent if nothing more is heard; `never` if no timer runs.
  BootTime silent_at() const;
  /// When a device that is not online may be deleted, if it has no reading with a TTL.
  BootTime delete_at() const;
  /// Until when its status is put down to an outage, and so kept from listeners.
  BootTime excused_until() const;

 private:
  Presence find_presence() const;

  const Conditions& conditions_;
  const Life& life_;
  const Policy& policy_;
  BootTime now_;
  /// Its bridge, if that is offline.
  const Life* offline_bridge_ = nullptr;
  std::optional<BootTime> heard_;
  Presence presence_;
};

/// When a device next needs attention, as far as its readings go.
struct ReadingsDue {
  BootTime at = never;
  bool any_with_ttl = false;
};

ReadingsDue readings_due(const State& state, const Draft& draft, const Policy& policy);

/// Brings a life's counted and announced status up to date. Returns whether listeners must be told.
bool update_status(Life& life, const Liveness& liveness, BootTime now);

/// The device's deadline in its queue. It is later than `now`.
BootTime next_deadline(const Life& life, const Liveness& liveness, ReadingsDue readings,
                       BootTime now);

}  // namespace edgestate::live
