#include "storage/live/engine/upkeep.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "storage/live/engine/budget.hpp"
#include "storage/live/engine/edit.hpp"
#include "storage/live/engine/eviction.hpp"
#include "storage/live/engine/removal.hpp"

namespace edgestate::live {
namespace {

// Small devices in one slice of each kind of work. One takes a microsecond or two.
constexpr std::uint64_t upkeep_slice = 128;

struct Aged {
  std::vector<std::string> expired;
  bool any_deleted = false;
};

/// No TTL that is still to be reported runs out before the device's deadline in its queue. So those
/// between that deadline and now are exactly the new ones, and readings need no mark.
Aged age_readings(State& state, Edit& edit, BootTime deadline) {
  Aged aged;
  for (Draft::Slot& slot : edit.draft().slots()) {
    const Ttl ttl = edit.policy().ttl_of(slot.name);
    if (!slot.is_reading() || ttl.is_while_online()) {
      continue;
    }
    const auto [stale_at, delete_at] =
        lifetime_of(state.conditions, edit.policy(), slot.entry.stamp.measured, ttl.length());
    if (deadline <= stale_at && stale_at <= state.now) {
      aged.expired.emplace_back(slot.name);
    }
    if (delete_at <= state.now) {
      edit.draft().erase(slot);
      aged.any_deleted = true;
    }
  }
  return aged;
}

/// Brings one device up to the present, and gives it its next deadline or removes it. Returns its
/// weight.
std::uint64_t review(State& state, Ref ref) {
  const std::uint64_t weight = slice_weight(state.devices.cost_of(ref));
  const std::string id(state.devices[ref].id());
  Edit edit(state, id, ref);
  const Aged aged = age_readings(state, edit, state.devices.deadline_of(ref));
  if (!aged.expired.empty()) {
    state.expired += aged.expired.size();
    const DeviceView view = state.view(ref, state.now);
    state.tell([&](ChangeListener& listener) { listener.on_expire(view, aged.expired); });
  }

  // Deleting needs no memory, so this is never refused.
  edit.commit(Edit::Room::no_eviction);
  ref = edit.ref();
  Life& life = edit.life();
  life.dirty = life.dirty || aged.any_deleted;
  if (life.vouched && !is_vouched(state.conditions, life)) {
    // Keeps the time of this loss of the broker, which a later one must not move.
    life.vouched = false;
    if (life.offline == OfflineMark::none) {
      life.word_at = PackedTime{state.conditions.broker_lost_at};
    }
  }
  const bool status_changed = edit.settle_status();
  if (aged.any_deleted) {
    edit.tell_update();
  }
  if (status_changed) {
    const DeviceView view = state.view(ref, state.now);
    state.tell([&](ChangeListener& listener) { listener.on_status(view); });
  }

  const Liveness liveness(state, life, edit.policy(), state.now);
  if (edit.readings_due().any_with_ttl || state.now < liveness.delete_at()) {
    state.devices.reschedule(ref, next_deadline(life, liveness, edit.readings_due(), state.now));
  } else if (holds_members_offline(state, ref)) {
    state.devices.reschedule(ref, state.now + std::chrono::minutes{1});
  } else {
    remove_device(state, ref, Removal::expired);
  }
  return weight;
}

Ref next_due_in(const Group* group, BootTime now) {
  if (group == nullptr) {
    return no_ref;
  }
  const Ref pinned = group->pinned.next_due(now);
  return pinned != no_ref ? pinned : group->evictable.next_due(now);
}

// Groups take turns, so that a mass expiry in one does not delay another.
bool pop_due(State& state) {
  constexpr std::uint64_t turn = 16;
  const auto& groups = state.groups.slots();
  std::uint64_t done = 0;
  for (std::size_t idle_groups = 0; idle_groups < groups.size();) {
    if (done >= upkeep_slice) {
      return true;
    }
    state.next_group = (state.next_group + 1) % groups.size();
    ++idle_groups;
    for (const std::uint64_t end = done + turn; done < end;) {
      const Ref due = next_due_in(groups[state.next_group].get(), state.now);
      if (due == no_ref) {
        break;
      }
      done += review(state, due);
      idle_groups = 0;
    }
  }
  return false;
}

void finish_sweep(State& state) {
  Sweep& sweep = state.sweep;
  sweep.running = false;
  if (!sweep.wanted && std::exchange(sweep.ends_reassessment, false)) {
    state.tell([&](ChangeListener& listener) { listener.on_reassessed(state.now); });
  }
}

bool continue_sweep(State& state) {
  Sweep& sweep = state.sweep;
  if (!sweep.running && std::exchange(sweep.wanted, false)) {
    sweep.running = true;
    sweep.after.clear();
  }
  for (std::uint64_t done = 0; done < upkeep_slice && sweep.running;) {
    OrderIndex::Position position = state.devices.order().first_after(sweep.after);
    const Ref ref = state.devices.order().next(position);
    if (ref == no_ref) {
      finish_sweep(state);
    } else {
      sweep.after = state.devices[ref].id();
      done += review(state, ref);
    }
  }
  return sweep.running || sweep.wanted;
}

bool evict_one_over_cap(State& state) {
  for (const auto& group : state.groups.slots()) {
    const bool is_over = group && !group->retired && group->own_policy.max_bytes &&
                         group->bytes > *group->own_policy.max_bytes;
    if (is_over && evict_one(state, group.get())) {
      return true;
    }
  }
  return committed_bytes(state) > commit_limit(state.settings().max_memory) &&
         evict_one(state, nullptr);
}

bool shrink_to_caps(State& state) {
  // Until regrouping is over, neither a group's size nor who is pinned is settled.
  if (state.groups.has_retired()) {
    return false;
  }
  for (std::uint64_t done = 0; done < upkeep_slice;) {
    const std::uint64_t before = committed_bytes(state);
    if (!evict_one_over_cap(state)) {
      return false;
    }
    done += slice_weight(before - std::min(before, committed_bytes(state)));
  }
  return true;
}

bool continue_trial(State& state) {
  // One regrouping at a time keeps the number of groups bounded.
  if (state.trial && !state.groups.has_retired() && state.trial->count_slice(state)) {
    const std::unique_ptr<SettingsTrial> trial = std::move(state.trial);
    trial->conclude(state);
  }
  return state.trial != nullptr;
}

}  // namespace

bool do_upkeep(State& state) {
  const bool more_due = pop_due(state);
  const bool more_to_count = continue_trial(state);
  const bool more_to_sweep = continue_sweep(state);
  const bool more_to_evict = shrink_to_caps(state);
  state.pool.trim();
  return more_due || more_to_count || more_to_sweep || more_to_evict;
}

}  // namespace edgestate::live
