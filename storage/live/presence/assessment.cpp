#include "storage/live/presence/assessment.hpp"

#include <algorithm>

namespace edgestate::live {
namespace {

// After an outage a device gets this long to report or reconnect before its silence is reported.
constexpr Duration usual_grace = std::chrono::minutes{5};
// How long a replayed `online` is believed from a broker that went back to an older save. Such a
// broker has lost its last wills, so no `offline` may ever come.
constexpr Duration trust_in_old_replay = std::chrono::minutes{15};
// Even with a short `keep_stale`, a placeholder must last until its device's first report.
constexpr Duration least_placeholder_life = std::chrono::hours{1};

}  // namespace

Assessment::Assessment(const PresenceRecord& record, const Circumstances& circumstances,
                       BootTime now)
    : record_(record),
      conditions_(circumstances.conditions),
      policy_(circumstances.policy),
      user_(circumstances.user),
      bridge_(circumstances.bridge),
      now_(now),
      ttl_(policy_.ttl),
      user_set_ttl_(policy_.user_set_ttl),
      timeout_(ttl_) {
  if (user_ != nullptr && user_->ttl) {
    ttl_ = *user_->ttl;
    user_set_ttl_ = true;
  } else if (!user_set_ttl_ && record.ttl_code != 0) {
    ttl_ = *record.traits().ttl;
  }
  timeout_ = record.asleep && ttl_.is_while_online() ? Ttl::learned() : ttl_;
  if (record.pinged && (!user_set_ttl_ || ttl_.is_learned())) {
    timeout_ = Ttl::while_online();
  } else if (timeout_.is_learned()) {
    timeout_ = Ttl::learned(record.rhythm.timeout().value_or(timeout_.length()));
  }
  silent_at_ = find_silent_at();
  presence_ = find_presence();
}

// Status

BootTime Assessment::find_silent_at() const {
  if (timeout_.is_while_online()) {
    const bool in_doubt =
        conditions_.replays_are_old && record_.seen_online == SeenOnline::replayed;
    return in_doubt ? conditions_.broker_outage.ended + trust_in_old_replay : never;
  }
  const Moment contact = conditions_.resolve(record_.contact_at());
  const bool timer_runs = record_.contact != Contact::first_known && contact.is_known();
  return timer_runs ? contact.boot_time() + timeout_.length() : never;
}

Presence Assessment::find_presence() const {
  if (record_.placeholder && record_.expected) {
    return {Status::missing, Reason::none};
  }
  if (!policy_.ignore_offline) {
    if (record_.offline == OfflineMark::announced) {
      return {Status::offline, Reason::announced};
    }
    if (record_.offline == OfflineMark::with_bridge || bridge_.down_since) {
      return {Status::offline, Reason::bridge};
    }
  }
  const bool timer_runs = !timeout_.is_while_online() && silent_at_ != never;
  const bool seen_online = timeout_.is_while_online() && record_.seen_online != SeenOnline::no &&
                           record_.connection == conditions_.connection;
  if ((timer_runs || seen_online) && now_ < silent_at_) {
    return {Status::online, Reason::none};
  }
  if (!conditions_.broker_connected) {
    return {Status::silent, Reason::broker};
  }
  return {Status::silent, timer_runs ? Reason::timeout : Reason::unheard};
}

Moment Assessment::since() const {
  const Status status = presence_.status;
  if (status == Status::silent && silent_at_ <= now_) {
    return Moment::known(silent_at_);
  }
  if (status == record_.since_status) {
    return conditions_.resolve(record_.since());
  }
  if (presence_.reason == Reason::bridge && bridge_.down_since) {
    return conditions_.resolve(*bridge_.down_since);
  }
  if (status == Status::silent && record_.since_status == Status::online) {
    return Moment::known(std::max(conditions_.broker_lost_at, conditions_.started));
  }
  if (status == Status::silent || status == Status::missing) {
    return conditions_.resolve(record_.contact_at());
  }
  return Moment::known(now_);
}

// Excuses and problems

BootTime Assessment::end_of_grace(const Outage& outage) const {
  if (timeout_.is_while_online()) {
    return outage.ended + usual_grace;
  }
  // A long outage may have swallowed a slow device's report, so the next one is waited for.
  const Duration next_report =
      std::min(outage.ended - outage.began, 2 * record_.rhythm.usual_gap().value_or(Duration{}));
  return outage.ended + std::min(timeout_.length(), std::max(usual_grace, next_report));
}

BootTime Assessment::end_of_first_timeout() const {
  return conditions_.start_of(record_.contact_at()) +
         (timeout_.is_while_online() ? usual_grace : timeout_.length());
}

BootTime Assessment::excused_until() const {
  if (presence_.reason == Reason::bridge || presence_.reason == Reason::broker) {
    return never;
  }
  if (presence_.status != Status::silent || record_.announced != Status::online) {
    return long_ago;
  }
  BootTime until = end_of_grace(conditions_.broker_outage);
  if (record_.bridge != no_text) {
    until = std::max(until, end_of_grace(conditions_.bridge_outages.of(record_.bridge)));
    until = std::max(until, end_of_grace(bridge_.outer_outage));
  }
  // After a reboot with no synchronised clock, the time at which it was last heard is unknown, so
  // it gets a whole timeout.
  if (presence_.reason == Reason::unheard && !timeout_.is_while_online()) {
    until = std::max(until, end_of_first_timeout());
  }
  return until;
}

/// When a device that is not online starts to count as at fault: after any grace for an outage and,
/// if it is missing or unheard, after its first timeout.
BootTime Assessment::judged_from() const {
  if (presence_.status == Status::missing) {
    return conditions_.broker_connected ? end_of_first_timeout() : never;
  }
  return presence_.reason == Reason::unheard ? std::max(excused_until(), end_of_first_timeout())
                                             : excused_until();
}

bool Assessment::at_fault() const {
  if (presence_.status == Status::online) {
    return false;
  }
  const bool has_deadline = user_set_ttl_ && !ttl_.is_while_online() && !ttl_.is_learned();
  if (presence_.status == Status::silent && record_.may_be_quiet && !record_.expected &&
      !has_deadline) {
    return false;
  }
  // An outage neither raises an alarm nor clears one.
  return now_ >= judged_from() || record_.at_fault;
}

std::optional<BootTime> Assessment::muted_until() const {
  return user_ != nullptr && user_->muted_until > now_ ? user_->muted_until : std::nullopt;
}

bool Assessment::problem() const {
  if (presence_.status == Status::online || (record_.placeholder && !record_.expected)) {
    return false;
  }
  return (presence_.reason == Reason::bridge || at_fault()) && !muted_until();
}

BootTime Assessment::next_change() const {
  if (presence_.status == Status::online) {
    return silent_at_;
  }
  BootTime next = never;
  for (const BootTime at : {excused_until(), judged_from(), muted_until().value_or(never)}) {
    next = at > now_ ? std::min(next, at) : next;
  }
  return next;
}

BootTime Assessment::delete_at() const {
  const bool is_settled = record_.listed || record_.rhythm.spans_a_day();
  if (presence_.status == Status::online || presence_.status == Status::missing || record_.held ||
      (is_settled && !record_.placeholder && !policy_.user_set_keep_stale)) {
    return never;
  }
  const BootTime idle_since = std::min(conditions_.start_of(since()), silent_at_);
  return idle_since +
         std::max(policy_.keep_stale, record_.placeholder ? least_placeholder_life : Duration{});
}

// Freshness

Ttl Assessment::with_learning(Ttl ttl) const {
  if (record_.asleep && ttl.is_while_online()) {
    ttl = Ttl::learned();
  }
  if (!ttl.is_learned()) {
    return ttl;
  }
  // A reading's learned TTL never falls below its starting value, so that a rarely reported field
  // does not flap between fresh and stale.
  return Ttl::learned(std::max(ttl.length(), record_.rhythm.timeout().value_or(Duration{})));
}

Ttl Assessment::ttl_of(std::string_view field, CompactTtl default_ttl) const {
  if (const Ttl* ttl = find_ttl(policy_.user_field_ttl, field)) {
    return with_learning(*ttl);
  }
  if (default_ttl) {
    return with_learning(user_set_ttl_ ? ttl_ : *default_ttl);
  }
  const Ttl* ttl = find_ttl(policy_.preset_field_ttl, field);
  return with_learning(ttl != nullptr ? *ttl : ttl_);
}

Lifetime Assessment::lifetime_of(Moment measured, ReadingState state, Ttl ttl) const {
  const bool cut_short = state.has(ReadingState::ended) || state.has(ReadingState::unavailable);
  const BootTime while_online = presence_.status == Status::online ? silent_at_ : long_ago;
  if (ttl.is_while_online()) {
    const bool after_gap =
        state.has(ReadingState::after_gap) || record_.connection != conditions_.connection;
    return {cut_short || after_gap ? long_ago : while_online, never};
  }
  measured = conditions_.resolve(measured);
  if (!measured.is_known()) {
    return {long_ago, conditions_.start_of(measured) + policy_.keep_stale};
  }
  const BootTime ends = measured.boot_time() + ttl.length();
  BootTime stale_at = cut_short ? long_ago : ends;
  if (ttl.is_learned()) {
    // A reading with an `auto` TTL turns stale no later than its device turns silent.
    stale_at = std::min(stale_at, timeout_.is_while_online() ? while_online : silent_at_);
  }
  return {stale_at, ends + policy_.keep_stale};
}

}  // namespace edgestate::live
