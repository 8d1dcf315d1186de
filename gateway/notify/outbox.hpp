#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "gateway/notify/delivery.hpp"
#include "gateway/notify/notification.hpp"

namespace edgestate {

struct TargetHealth {
  /// Why the last attempt failed. Empty if it did not.
  std::string error;
  std::optional<BootTime> failing_since;
  std::optional<BootTime> last_sent;
  /// Notifications that were delivered, attempts that failed, and notifications given up on.
  std::uint64_t sent = 0;
  std::uint64_t failures = 0;
  std::uint64_t dropped = 0;
};

namespace notify {

/// What one target has yet to be told. It does no I/O and reads no clock.
///
/// It holds at most two notifications: the one being sent, and one that gathers all that happens
/// meanwhile. So it is bounded, and a target that was away for days gets two messages.
class Outbox {
 public:
  /// Adds a change. The notification goes out `gather` after its first one.
  void add(const SharedAlert& alert, std::size_t most_listed, Duration gather, BootTime now);
  /// Whether a reminder could go out at once. One that waited might no longer be true.
  bool can_remind(BootTime now) const { return !sending_ && !backing_off(now); }
  void add_reminder(Notification reminder);

  /// Closes the gathering notification if its time has come and none is ahead of it. Returns
  /// whether it did.
  bool close_gathering(BootTime now);
  /// The notification to attempt now, if any. It stays here until `finish_attempt`.
  const Notification* due(BootTime now) const;
  void finish_attempt(const DeliveryResult& result, BootTime now);
  /// Ends the back-off, as when the target's settings have changed.
  void retry_now() { retry_at_.reset(); }

  bool is_reminding() const { return sending_ && sending_->reminder; }
  /// How many changes of alerts wait.
  std::uint64_t waiting() const;
  const TargetHealth& health() const { return health_; }

  /// The changes that wait, as JSON. A reminder is left out, since the next one replaces it.
  std::string to_record() const;
  /// What cannot be read is left out.
  static Outbox from_record(std::string_view record, BootTime now);

 private:
  bool backing_off(BootTime now) const { return retry_at_ && now < *retry_at_; }

  std::optional<Notification> sending_;
  std::optional<Notification> gathering_;
  BootTime gathering_ends_;
  std::optional<BootTime> retry_at_;
  Duration back_off_{};
  int refusals_ = 0;
  TargetHealth health_;
};

}  // namespace notify
}  // namespace edgestate
