#include "storage/live/engine/upkeep.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "storage/live/engine/budget.hpp"
#include "storage/live/engine/edit.hpp"
#include "storage/live/engine/eviction.hpp"
#include "storage/live/engine/expected.hpp"

namespace edgestate::live {
namespace {

// How many small devices one slice of each kind of work handles, at a microsecond or two each.
constexpr std::uint64_t upkeep_slice = 64;

struct Aged {
  std::vector<std::string> expired;
  bool any_deleted = false;
};

/// Lists the readings that have newly expired, and erases those past `keep_stale`. No unreported
/// expiry is earlier than the device's queue `deadline`, so the new ones are exactly those between
/// it and now, and readings need no "reported" flag.
Aged age_readings(State& state, Edit& edit, BootTime deadline) {
  Aged aged;
  const Assessment assessment = edit.assess(state.now);
  for (Draft::Slot& slot : edit.draft().slots()) {
    const Entry& entry = slot.entry;
    const Ttl ttl = assessment.ttl_of(slot.name, entry.state.default_ttl());
    if (!slot.is_reading() || ttl.is_while_online()) {
      continue;
    }
    const auto [stale_at, delete_at] =
        assessment.lifetime_of(entry.stamp.measured, entry.state, ttl);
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

}  // namespace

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
  PresenceRecord& record = edit.record();
  record.dirty = record.dirty || aged.any_deleted;
  const News news = conclude(record, edit.assessment(), state.now, std::nullopt);
  edit.store_record();
  if (aged.any_deleted) {
    edit.tell_update();
  }
  edit.tell(news);

  if (!edit.has_run_out()) {
    state.devices.reschedule(ref, edit.deadline());
  } else if (state.holds_members_offline(ref)) {
    state.devices.reschedule(ref, state.now + std::chrono::minutes{1});
  } else {
    remove_and_expect(state, id, Removal::expired);
  }
  return weight;
}

namespace {

Ref next_due_in(const Group* group, BootTime now) {
  if (group == nullptr) {
    return no_ref;
  }
  const Ref pinned = group->pinned.next_due(now);
  return pinned != no_ref ? pinned : group->evictable.next_due(now);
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

bool weigh_pending_settings(State& state) {
  // One regrouping at a time keeps the number of groups bounded.
  if (state.pending_settings && !state.groups.has_retired() &&
      state.pending_settings->count_slice(state)) {
    const std::unique_ptr<PendingSettings> pending = std::move(state.pending_settings);
    pending->conclude(state);
  }
  return state.pending_settings != nullptr;
}

}  // namespace

// Groups take turns, so that a mass expiry in one does not delay another.
bool review_due(State& state) {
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

bool do_upkeep(State& state) {
  const bool more_due = review_due(state);
  const bool more_to_count = weigh_pending_settings(state);
  const bool more_to_sweep = continue_sweep(state);
  const bool more_to_evict = shrink_to_caps(state);
  const bool more_to_place = place_expected(state);
  state.pool.trim();
  return more_due || more_to_count || more_to_sweep || more_to_evict || more_to_place;
}

BootTime next_upkeep(const State& state) {
  if (state.sweep.running || state.sweep.wanted || state.pending_settings ||
      state.expected_placed_to) {
    return state.now;
  }
  BootTime next = never;
  for (const auto& group : state.groups.slots()) {
    if (!group) {
      continue;
    }
    for (const TtlQueue* queue : {&group->evictable, &group->pinned}) {
      next = queue->size() > 0 ? std::min(next, queue->deadline_at(0)) : next;
    }
  }
  return next;
}

}  // namespace edgestate::live
