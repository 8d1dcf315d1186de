#pragma once

#include <cstdint>

#include "storage/live/time.hpp"

namespace edgestate::snapshot {

/// Spaces snapshots out so that they stay within a number of bytes a day.
///
/// Up to half an hour's allowance can be saved up, so that one burst of changes delays nothing.
class WriteBudget {
 public:
  /// 0 means no limit.
  explicit WriteBudget(std::uint64_t bytes_per_day);

  /// Accounts for a snapshot, and returns how long after `now` the next may start.
  ///
  /// `compaction` is the part of `bytes` that rewrote unchanged devices. The following snapshots
  /// pay it off bit by bit; charged at once, it would leave a long time with no snapshot at all.
  Duration spend(std::uint64_t bytes, std::uint64_t compaction, BootTime now);

  /// Accounts for a write between snapshots, which the next one pays for.
  void add_to_next(std::uint64_t bytes) { unpaid_ += static_cast<double>(bytes); }
  /// Pays in advance for a large checkpoint, so that it does not make one interval far longer than
  /// the rest. `bytes` is the total so far, and 0 once the checkpoint is written. The next `spend`
  /// charges or refunds the difference.
  void set_prepaid(std::uint64_t bytes) { to_prepay_ = static_cast<double>(bytes); }
  /// What can be written now without ever delaying a snapshot.
  std::uint64_t spare(BootTime now) const;

  /// Counts a snapshot that could not be put off, as someone waited for it.
  void count_requested(std::uint64_t bytes, BootTime now);
  /// Whether requested writes alone have passed the daily limit, in the 24 hours since the first.
  bool is_overrun(BootTime now) const;

 private:
  std::uint64_t bytes_per_day_;
  std::uint64_t requested_bytes_ = 0;
  BootTime day_ends_ = BootTime::min();

  double most_credit_;
  double bytes_per_ms_;
  double credit_;
  double debt_ = 0;
  /// How much debt each changed byte pays off.
  double instalment_per_byte_ = 0;
  double changes_since_compaction_ = 0;
  double prepaid_ = 0;
  double to_prepay_ = 0;
  double unpaid_ = 0;
  BootTime credited_until_{};
};

}  // namespace edgestate::snapshot
