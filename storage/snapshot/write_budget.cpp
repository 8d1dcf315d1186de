#include "storage/snapshot/write_budget.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace edgestate::snapshot {
namespace {

constexpr auto ms_per_day = static_cast<double>(Duration{std::chrono::days{1}}.count());
// A compaction rewrites at most about as much as was appended since the last one.
constexpr double most_instalment_per_byte = 1.5;
// The next compaction may come a little sooner than the last one did.
constexpr double instalment_margin = 1.15;
// Only this share of the daily limit is handed out. A snapshot is charged after it is written, so a
// day can include one that is not yet paid for.
constexpr double share_paid_out = 0.9;

}  // namespace

WriteBudget::WriteBudget(std::uint64_t bytes_per_day)
    : bytes_per_day_(bytes_per_day),
      most_credit_(static_cast<double>(bytes_per_day) / 48),
      bytes_per_ms_(static_cast<double>(bytes_per_day) * share_paid_out / ms_per_day),
      credit_(most_credit_) {}

Duration WriteBudget::spend(std::uint64_t bytes, std::uint64_t compaction, BootTime now) {
  if (bytes_per_ms_ == 0) {
    return Duration::zero();
  }
  const Duration elapsed = std::max(now - credited_until_, Duration::zero());
  credited_until_ = now;
  credit_ += static_cast<double>(elapsed.count()) * bytes_per_ms_;
  debt_ = std::max(0.0, debt_ - std::max(0.0, credit_ - most_credit_));
  // Credit is still negative if this snapshot did not wait its turn, as a requested one does not.
  // Forgive that, or a run of requests would starve the timed snapshots.
  credit_ = std::clamp(credit_, 0.0, most_credit_);

  const auto changes = static_cast<double>(bytes - compaction);
  // For the same reason, the writes since the last snapshot can at most double the wait.
  credit_ -= std::min(std::exchange(unpaid_, 0), std::max(credit_, changes));
  credit_ -= to_prepay_ - std::exchange(prepaid_, to_prepay_);
  const double instalment =
      compaction > 0 ? debt_ : std::min(debt_, instalment_per_byte_ * changes);
  debt_ += static_cast<double>(compaction) - instalment;
  credit_ -= changes + instalment;
  changes_since_compaction_ += changes;
  if (compaction > 0) {
    // Spread it evenly until the next one: the longest interval is what a power cut can lose.
    const double cycle = std::max(std::exchange(changes_since_compaction_, 0), 1.0);
    instalment_per_byte_ = std::min(instalment_margin * debt_ / cycle, most_instalment_per_byte);
  }

  const double wait = std::ceil(std::max(0.0, -credit_) / bytes_per_ms_);
  return Duration{static_cast<std::int64_t>(std::min(wait, static_cast<double>(forever.count())))};
}

std::uint64_t WriteBudget::spare(BootTime now) const {
  if (bytes_per_ms_ == 0) {
    return UINT64_MAX;
  }
  const double earned = static_cast<double>((now - credited_until_).count()) * bytes_per_ms_;
  const double credit = std::min(credit_ + earned - unpaid_, most_credit_);
  // Half of what can be saved up is kept for the snapshots.
  return static_cast<std::uint64_t>(std::max(0.0, credit - most_credit_ / 2));
}

void WriteBudget::count_requested(std::uint64_t bytes, BootTime now) {
  if (now >= day_ends_) {
    day_ends_ = now + std::chrono::days{1};
    requested_bytes_ = 0;
  }
  requested_bytes_ += bytes;
}

bool WriteBudget::is_overrun(BootTime now) const {
  return bytes_per_day_ > 0 && now < day_ends_ && requested_bytes_ > bytes_per_day_;
}

}  // namespace edgestate::snapshot
