#pragma once

#include <cstdint>
#include <optional>

#include "storage/live/time.hpp"

namespace edgestate::alerts {

/// What the evidence says about one condition, such as "this freezer is too warm".
enum class Finding : std::uint8_t {
  bad,
  /// There is fresh evidence that all is well. Nothing else resolves an alert.
  good,
  /// There is no fresh evidence either way.
  unknown,
  /// There is no evidence because the device was evicted or has expired. It may never come back.
  gone,
  /// The condition no longer counts, as when its device is muted or deleted, or its rule is gone.
  unwatched,
};

enum class Phase : std::uint8_t {
  /// All is well. Recent trouble is remembered, to recognise flapping.
  idle,
  /// The condition is bad, but has not yet lasted for `Terms::hold`.
  pending,
  /// The alert has been raised, and has not ended.
  firing,
};

/// What people must be told after a finding.
enum class Transition : std::uint8_t {
  none,
  fired,
  /// A condition that was flapping now stays bad.
  stopped_flapping,
  resolved,
  withdrawn,
};

struct Terms {
  /// How long the condition must be bad before it fires.
  Duration hold{};
  /// How long a pending condition may go without evidence before its hold starts again.
  Duration patience{};
  /// Whether a condition that keeps coming back is one alert, which lasts until it settles.
  bool damps_flapping = false;
  /// How often to check a firing condition whose changes the store does not announce.
  std::optional<Duration> recheck;
};

/// The states and transitions of one condition's alert.
class Lifecycle {
 public:
  /// An alert that was firing when the gateway stopped.
  static Lifecycle restored(bool flapping, BootTime now);

  /// Makes every transition. Call it with each new finding, and with a fresh one at `due`.
  Transition advance(Finding finding, const Terms& terms, BootTime now);

  Phase phase() const { return phase_; }
  bool flapping() const { return flapping_; }
  /// When the condition last turned from good to bad, or back.
  BootTime turned() const { return turned_; }
  /// When time alone can next change something. Always later than the last `advance`.
  std::optional<BootTime> due() const { return due_; }
  /// Whether there is nothing left to remember.
  bool finished() const { return phase_ == Phase::idle && !due_; }

 private:
  Transition on_bad(const Terms& terms, BootTime now);
  Transition on_good(const Terms& terms, BootTime now);
  Transition on_no_evidence(Finding finding, const Terms& terms, BootTime now);
  Transition withdraw();
  /// Whether `length` has passed since `from`. If not, its end becomes the due time.
  bool waited(BootTime from, Duration length, BootTime now);
  Duration settling_time() const;

  Phase phase_ = Phase::idle;
  bool bad_ = false;
  bool flapping_ = false;
  /// How often the condition has fired, and how often it has turned bad, in this run of trouble.
  int firings_ = 0;
  int onsets_ = 0;
  /// The longest that it has stayed either good or bad in that run.
  Duration longest_spell_{};
  BootTime turned_;
  std::optional<BootTime> no_evidence_since_;
  std::optional<BootTime> due_;
};

}  // namespace edgestate::alerts
