#include "gateway/alerts/lifecycle.hpp"

#include <algorithm>

namespace edgestate::alerts {
namespace {

/// After this long without trouble, the earlier trouble is forgotten.
constexpr Duration calm = std::chrono::hours{1};
/// A condition is flapping when it fires this often with no calm in between,
constexpr int flapping_firings = 3;
/// or turns bad this often, however briefly, with only short recoveries in between.
constexpr int flapping_onsets = 6;
constexpr Duration short_recovery = std::chrono::minutes{10};
constexpr Duration least_settling_time = std::chrono::minutes{1};
/// How long an alert goes on firing after its device was evicted or has expired.
constexpr Duration orphan_life = std::chrono::days{7};

}  // namespace

Lifecycle Lifecycle::restored(bool flapping, BootTime now) {
  Lifecycle life;
  life.phase_ = Phase::firing;
  life.bad_ = true;
  life.flapping_ = flapping;
  life.firings_ = flapping ? flapping_firings : 1;
  life.longest_spell_ = flapping ? short_recovery : Duration{};
  life.turned_ = now;
  return life;
}

Transition Lifecycle::advance(Finding finding, const Terms& terms, BootTime now) {
  due_.reset();
  if (finding != Finding::unknown && finding != Finding::gone) {
    no_evidence_since_.reset();
  }
  Transition transition = Transition::none;
  switch (finding) {
    case Finding::bad:
      transition = on_bad(terms, now);
      break;
    case Finding::good:
      transition = on_good(terms, now);
      break;
    case Finding::unknown:
    case Finding::gone:
      transition = on_no_evidence(finding, terms, now);
      break;
    case Finding::unwatched:
      transition = withdraw();
      break;
  }
  if (phase_ == Phase::firing && terms.recheck) {
    due_ = std::min(due_.value_or(BootTime::max()), now + *terms.recheck);
  }
  return transition;
}

Transition Lifecycle::on_bad(const Terms& terms, BootTime now) {
  if (!bad_) {
    const Duration recovery = onsets_ + firings_ > 0 ? now - turned_ : Duration{};
    longest_spell_ = std::max(longest_spell_, recovery);
    onsets_ = recovery <= short_recovery ? std::min(onsets_ + 1, flapping_onsets) : 1;
    bad_ = true;
    turned_ = now;
  }
  if (phase_ == Phase::firing) {
    if (flapping_ && waited(turned_, std::max(settling_time(), terms.hold), now)) {
      flapping_ = false;
      firings_ = 1;
      onsets_ = 1;
      return Transition::stopped_flapping;
    }
    return Transition::none;
  }

  phase_ = Phase::pending;
  const bool flickers = terms.damps_flapping && onsets_ >= flapping_onsets;
  if (!flickers && !waited(turned_, terms.hold, now)) {
    return Transition::none;
  }
  phase_ = Phase::firing;
  firings_ = std::min(firings_ + 1, flapping_firings);
  flapping_ = flickers || (terms.damps_flapping && firings_ >= flapping_firings);
  if (flapping_) {
    due_ = now + settling_time();
  }
  return Transition::fired;
}

Transition Lifecycle::on_good(const Terms& terms, BootTime now) {
  if (bad_) {
    longest_spell_ = std::max(longest_spell_, now - turned_);
    bad_ = false;
    turned_ = now;
  }
  if (flapping_ && !waited(turned_, settling_time(), now)) {
    return Transition::none;
  }
  const bool was_firing = phase_ == Phase::firing;
  phase_ = Phase::idle;
  flapping_ = false;
  if (!terms.damps_flapping || waited(turned_, calm, now)) {
    *this = Lifecycle{};
  }
  return was_firing ? Transition::resolved : Transition::none;
}

Transition Lifecycle::on_no_evidence(Finding finding, const Terms& terms, BootTime now) {
  if (phase_ == Phase::idle) {
    return on_good(terms, now);
  }
  if (phase_ == Phase::firing && finding == Finding::unknown) {
    no_evidence_since_.reset();
    return Transition::none;
  }
  no_evidence_since_ = no_evidence_since_.value_or(now);
  const Duration patience = phase_ == Phase::firing ? orphan_life : terms.patience;
  return waited(*no_evidence_since_, patience, now) ? withdraw() : Transition::none;
}

Transition Lifecycle::withdraw() {
  const bool was_firing = phase_ == Phase::firing;
  *this = Lifecycle{};
  return was_firing ? Transition::withdrawn : Transition::none;
}

bool Lifecycle::waited(BootTime from, Duration length, BootTime now) {
  // A zero length passes at once, even if `now`, a message's arrival, is a little before `from`.
  if (length == Duration{} || now >= from + length) {
    return true;
  }
  due_ = from + length;
  return false;
}

// How long a flapping condition must stay good, or bad, to count as settled. It is well beyond the
// longest spell seen while flapping, so that one more such spell does not end the alert.
Duration Lifecycle::settling_time() const {
  return std::clamp(4 * longest_spell_, least_settling_time, calm);
}

}  // namespace edgestate::alerts
