#include "storage/live/store.hpp"

#include <map>
#include <stdexcept>
#include <utility>

#include "storage/live/engine/budget.hpp"
#include "storage/live/engine/expected.hpp"
#include "storage/live/engine/overrides.hpp"
#include "storage/live/engine/reinstate.hpp"
#include "storage/live/engine/state.hpp"
#include "storage/live/engine/upkeep.hpp"
#include "storage/live/engine/verify.hpp"
#include "storage/live/engine/write.hpp"

namespace edgestate {
namespace {

bool is_in_scope(const live::State& state, live::Ref ref, Scope scope) {
  return ref != live::no_ref &&
         (scope == Scope::stored || !state.devices[ref].presence.placeholder);
}

/// Every group that has a record or is configured, without the missing devices.
std::map<std::string_view, GroupStats> tally_groups(const live::State& state) {
  std::map<std::string_view, GroupStats> by_name;
  for (const GroupRule& rule : state.settings().groups) {
    by_name.try_emplace(rule.name);
  }
  for (const auto& group : state.groups.slots()) {
    if (group) {
      GroupStats& stats = by_name[group->name];
      stats.online += group->counts[static_cast<std::size_t>(Status::online)];
      stats.silent += group->counts[static_cast<std::size_t>(Status::silent)];
      stats.offline += group->counts[static_cast<std::size_t>(Status::offline)];
      stats.problems += group->problems;
      stats.used_bytes += group->bytes;
    }
  }
  return by_name;
}

}  // namespace

Store::Store(StoreSettings settings, BootTime now, std::uint64_t seed) {
  if (const auto fault = check(settings)) {
    throw std::invalid_argument(*fault);
  }
  state_ = std::make_unique<live::State>(std::move(settings), now, seed);
  live::collect_expected(*state_);
}

Store::~Store() = default;

std::optional<std::string> Store::check(const StoreSettings& settings) {
  return live::check_settings(settings);
}

Receipt Store::observe(const Observation& observation, BootTime now) {
  state_->advance_to(now);
  return live::take_observation(*state_, observation, live::proof_of(observation), now);
}

Outcome Store::apply(const Update& update, BootTime now) {
  state_->advance_to(now);
  return live::take_observation(*state_, live::observation_of(update), live::proof_of(update), now)
      .outcome;
}

Outcome Store::rename(std::string_view from, std::string_view to, BootTime now) {
  state_->advance_to(now);
  return live::rename_device(*state_, std::string(from), std::string(to));
}

void Store::set_override(std::string_view id, DeviceOverride wanted, BootTime now) {
  state_->advance_to(now);
  live::set_override(*state_, std::string(id), std::move(wanted));
}

const DeviceOverride* Store::override_of(std::string_view id) const {
  return state_->override_of(id);
}

void Store::prefetch_index(std::string_view id) const {
  state_->devices.prefetch_bucket(id);
}

void Store::prefetch_device(std::string_view id) const {
  state_->devices.prefetch_record(id);
}

std::optional<DeviceView> Store::find(std::string_view id, BootTime now, Scope scope) const {
  const live::Ref ref = state_->devices.find(id);
  if (is_in_scope(*state_, ref, scope)) {
    return state_->view(ref, now);
  }
  const auto& expected = state_->expected;
  if (const auto found = expected.find(id); scope == Scope::listed && found != expected.end()) {
    return state_->missing_view(*found, now);
  }
  return std::nullopt;
}

void Store::touch(std::string_view id, BootTime now) {
  state_->advance_to(now);
  if (const live::Ref ref = state_->devices.find(id); ref != live::no_ref) {
    live::record_use(*state_, ref);
  }
}

bool Store::scan(std::string_view after, BootTime now, Scope scope,
                 const std::function<bool(const DeviceView&)>& visit) const {
  const live::State& state = *state_;
  const auto& all_expected = state.expected;
  auto expected = scope == Scope::listed ? all_expected.upper_bound(after) : all_expected.end();
  live::OrderIndex::Position position = state.devices.order().first_after(after);
  while (true) {
    const live::Ref ref = state.devices.order().next(position);
    const bool at_end = ref == live::no_ref;
    if (!at_end && !is_in_scope(state, ref, scope)) {
      continue;
    }
    const std::string_view id = at_end ? "" : state.devices[ref].id();
    for (; expected != all_expected.end() && (at_end || *expected <= id); ++expected) {
      if (*expected != id && !visit(state.missing_view(*expected, now))) {
        return false;
      }
    }
    if (at_end) {
      return true;
    }
    if (!visit(state.view(ref, now))) {
      return false;
    }
  }
}

bool Store::maintain(BootTime now) {
  state_->advance_to(now);
  return live::do_upkeep(*state_);
}

BootTime Store::next_due() const {
  return live::next_upkeep(*state_);
}

void Store::reconfigure(StoreSettings settings, BootTime now,
                        std::function<void(std::optional<std::string>)> decided) {
  state_->advance_to(now);
  if (auto fault = check(settings)) {
    decided(std::move(fault));
    return;
  }
  auto pending = std::make_unique<live::PendingSettings>(std::move(settings), std::move(decided));
  if (const auto earlier = std::exchange(state_->pending_settings, std::move(pending))) {
    earlier->abandon("newer settings came before these were in force");
  }
}

void Store::set_broker_connected(bool connected, BootTime now) {
  state_->advance_to(now);
  live::Conditions& conditions = state_->conditions;
  if (conditions.broker_connected == connected) {
    return;
  }
  if (!connected) {
    // Process due timeouts first, or they would be blamed on the outage and go unreported.
    live::review_due(*state_);
  }
  conditions.broker_connected = connected;
  if (connected) {
    conditions.broker_outage.ended = state_->now;
  } else {
    conditions.broker_lost_at = state_->now;
    // The store is empty at startup. `restore_device` then sets this to the last time at which any
    // restored device was heard.
    conditions.broker_outage.began =
        state_->devices.heap().cells() > 0 ? state_->now : live::long_ago;
    conditions.replays_are_old = false;
    ++conditions.connection;
  }
  state_->sweep.wanted = true;
  state_->tell([&](ChangeListener& listener) { listener.on_broker(connected, now); });
}

void Store::distrust_replays(BootTime now) {
  state_->advance_to(now);
  state_->conditions.replays_are_old = true;
  state_->sweep.wanted = true;
}

void Store::set_wall_offset(Duration offset, BootTime now) {
  state_->advance_to(now);
  live::Conditions& conditions = state_->conditions;
  if (conditions.wall_offset) {
    return;
  }
  conditions.wall_offset = offset;
  conditions.wall_offset_since = now;
  state_->sweep.wanted = true;
  state_->sweep.ends_reassessment = true;
}

Outcome Store::restore(const SavedDevice& device, BootTime now) {
  state_->advance_to(now);
  return live::restore_device(*state_, device);
}

void Store::mark_saved(const DeviceView& device, std::uint32_t snapshot) {
  if (device.record_ == live::no_ref) {
    return;
  }
  live::Record& record = state_->devices[device.record_];
  record.saved_in = snapshot;
  live::PresenceRecord presence = record.presence;
  presence.dirty = false;
  state_->devices.set_presence(device.record_, presence);
}

bool Store::pins(std::string_view id) const {
  return state_->groups.rules().pins(state_->place(id));
}

void Store::add_listener(ChangeListener& listener) {
  state_->listeners.push_back(&listener);
}

void Store::remove_listener(ChangeListener& listener) {
  std::erase(state_->listeners, &listener);
}

StoreStats Store::stats() const {
  const live::DeviceTable::Totals& totals = state_->devices.totals();
  StoreStats stats{.devices = totals.devices,
                   .placeholders = totals.placeholders,
                   .used_bytes = live::used_bytes(*state_),
                   .max_bytes = state_->settings().max_memory,
                   .expired = state_->expired,
                   .evicted = state_->evicted,
                   .dirty = totals.dirty};
  for (const auto& group : state_->groups.slots()) {
    stats.queue_entries += group ? group->evictable.size() + group->pinned.size() : 0;
  }
  return stats;
}

std::vector<GroupStats> Store::groups() const {
  const live::Rules& rules = state_->groups.rules();
  std::map<std::string_view, GroupStats> by_name = tally_groups(*state_);
  for (const std::string& id : state_->expected) {
    const live::Ref ref = state_->devices.find(id);
    if (!is_in_scope(*state_, ref, Scope::listed)) {
      const DeviceView device = state_->missing_view(id, state_->now);
      GroupStats& stats = by_name[device.group()];
      ++stats.missing;
      stats.problems += device.record_ == live::no_ref && device.problem() ? 1 : 0;
    }
  }
  std::vector<GroupStats> list;
  for (auto& [name, stats] : by_name) {
    stats.devices = stats.online + stats.silent + stats.offline + stats.missing;
    if (stats.devices > 0 || rules.is_configured(name)) {
      const live::Policy& policy = rules.own_policy_of(name);
      stats.name = name;
      stats.max_bytes = policy.max_bytes;
      stats.pinned = policy.pinned;
      stats.ttl = policy.ttl;
      stats.keep_stale = policy.keep_stale;
      list.push_back(std::move(stats));
    }
  }
  return list;
}

void Store::verify() const {
  live::verify_state(*state_);
}

}  // namespace edgestate
