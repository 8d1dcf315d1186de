#pragma once

#include <optional>

#include "storage/live/presence/assessment.hpp"
#include "storage/live/presence/proof.hpp"

namespace edgestate::live {

/// One message, as far as it bears on its device's status.
struct Arrival {
  BootTime at;
  bool replayed = false;
  bool carries_reading = false;
  /// When a bridge says that it heard the device.
  std::optional<Moment> heard_at;
  /// The latest payload time among its readings.
  std::optional<Moment> measured;
};

/// Adds what a message proves to the device's record.
void take_evidence(PresenceRecord& record, const Proof& proof, const Arrival& arrival,
                   const Circumstances& circumstances);

/// The broker was lost, or the gateway restarted, so a last will may have been missed.
void take_outage(PresenceRecord& record, const Conditions& conditions);

/// What listeners must be told after `conclude`.
struct News {
  bool status = false;
  bool problem = false;
};

/// Stores the assessment's status and `problem` flag in the record, and returns which changes to
/// report. `cause` is the time of the message that led to this, if one did.
News conclude(PresenceRecord& record, const Assessment& assessment, BootTime now,
              std::optional<Moment> cause);

}  // namespace edgestate::live
