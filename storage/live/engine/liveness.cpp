#include "storage/live/engine/liveness.hpp"

#include <algorithm>

namespace edgestate::live {
namespace {

// After an outage, devices get this long at most to report before their silence is their own.
constexpr Duration longest_grace = std::chrono::minutes{5};
// What is remembered of a device that has yet to report must last until it does.
constexpr Duration least_placeholder_life = std::chrono::hours{1};

}  // namespace

Moment resolve(const Conditions& conditions, Moment moment) {
  if (moment.kind() != Moment::Kind::dated || !conditions.wall_offset) {
    return moment;
  }
  const BootTime at{moment.since_epoch() - *conditions.wall_offset};
  // A date that turns out to lie ahead says nothing about age.
  return at <= conditions.wall_offset_since ? Moment::known(at)
                                            : Moment::unknown(conditions.started);
}

Lifetime lifetime_of(const Conditions& conditions, const Policy& policy, Moment measured,
                     Duration ttl) {
  measured = resolve(conditions, measured);
  if (measured.is_known()) {
    const BootTime stale_at = measured.boot_time() + ttl;
    return {stale_at, stale_at + policy.keep_stale};
  }
  const bool is_dated = measured.kind() == Moment::Kind::dated;
  return {long_ago, (is_dated ? conditions.started : measured.boot_time()) + policy.keep_stale};
}

bool is_vouched(const Conditions& conditions, const Life& life) {
  return life.vouched && life.word_at.boot_time() > conditions.broker_lost_at;
}

bool holds_members_offline(const State& state, Ref ref) {
  const Record& record = state.devices[ref];
  return record.life.offline != OfflineMark::none &&
         state.texts.find_name(bridge_name(record.id())) != no_text;
}

Liveness::Liveness(const State& state, const Life& life, const Policy& policy, BootTime now)
    : conditions_(state.conditions), life_(life), policy_(policy), now_(now) {
  if (life.bridge != no_text) {
    const Ref bridge = state.devices.find(without_mark(state.texts.name(life.bridge)));
    if (bridge != no_ref && state.devices[bridge].life.offline != OfflineMark::none) {
      offline_bridge_ = &state.devices[bridge].life;
    }
  }
  const Moment heard = resolve(conditions_, life.heard().value_or(Moment{}));
  if (heard.is_known()) {
    heard_ = heard.boot_time();
  }
  presence_ = find_presence();
}

Presence Liveness::find_presence() const {
  if (!policy_.ignore_offline) {
    if (life_.offline == OfflineMark::announced) {
      return {Status::offline, Reason::announced};
    }
    if (life_.offline == OfflineMark::with_bridge || offline_bridge_ != nullptr) {
      return {Status::offline, Reason::bridge};
    }
  }
  const bool has_timer = !policy_.ttl.is_while_online();
  if (has_timer ? heard_ && now_ < silent_at() : is_vouched(conditions_, life_)) {
    return {Status::online, Reason::none};
  }
  if (!conditions_.broker_connected) {
    return {Status::silent, Reason::broker};
  }
  return {Status::silent, has_timer && heard_ ? Reason::timeout : Reason::unheard};
}

BootTime Liveness::silent_at() const {
  return heard_ && !policy_.ttl.is_while_online() ? *heard_ + policy_.ttl.length() : never;
}

BootTime Liveness::delete_at() const {
  if (presence_.status == Status::online || life_.held) {
    return never;
  }
  BootTime since = life_.word_at.boot_time();
  if (presence_.status == Status::offline) {
    if (life_.offline == OfflineMark::none) {
      since = std::max(since, offline_bridge_->word_at.boot_time());
    }
    since = std::min(since, silent_at());
  } else if (silent_at() != never) {
    since = silent_at();
  } else if (life_.vouched) {
    since = std::max(since, conditions_.broker_lost_at);
  }
  return since +
         std::max(policy_.keep_stale, life_.placeholder ? least_placeholder_life : Duration{});
}

BootTime Liveness::excused_until() const {
  if (presence_.reason == Reason::bridge || presence_.reason == Reason::broker) {
    return never;
  }
  if (presence_.status != Status::silent) {
    return long_ago;
  }
  BootTime back_at = conditions_.broker_back_at;
  if (life_.bridge != no_text) {
    back_at = std::max(back_at, conditions_.bridge_back_at.of(life_.bridge));
  }
  if (policy_.ttl.is_while_online()) {
    return back_at + longest_grace;
  }
  return back_at + std::min(policy_.ttl.length(), longest_grace);
}

[[gnu::flatten]] ReadingsDue readings_due(const State& state, const Draft& draft,
                                          const Policy& policy) {
  ReadingsDue due;
  for (const Draft::Slot& slot : draft.slots()) {
    if (!slot.is_reading()) {
      continue;
    }
    const Ttl ttl = policy.ttl_of(slot.name);
    if (ttl.is_while_online()) {
      continue;
    }
    const auto [stale_at, delete_at] =
        lifetime_of(state.conditions, policy, slot.entry.stamp.measured, ttl.length());
    const BootTime next = stale_at > state.now ? stale_at : delete_at;
    // Not std::min, whose references go through memory and stall the processor.
    if (next < due.at) {
      due.at = next;
    }
    due.any_with_ttl = true;
  }
  return due;
}

bool update_status(Life& life, const Liveness& liveness, BootTime now) {
  life.counted = liveness.presence().status;
  if (life.announced == life.counted || now < liveness.excused_until()) {
    return false;
  }
  life.announced = life.counted;
  return !life.placeholder;
}

BootTime next_deadline(const Life& life, const Liveness& liveness, ReadingsDue readings,
                       BootTime now) {
  BootTime deadline = readings.any_with_ttl ? readings.at : liveness.delete_at();
  if (liveness.presence().status == Status::online) {
    deadline = std::min(deadline, liveness.silent_at());
  }
  if (life.announced != life.counted) {
    deadline = std::min(deadline, liveness.excused_until());
  }
  return std::clamp(deadline, now + Duration{1}, never);
}

}  // namespace edgestate::live
