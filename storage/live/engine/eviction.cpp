#include "storage/live/engine/eviction.hpp"

#include <algorithm>

#include "storage/live/engine/budget.hpp"
#include "storage/live/engine/removal.hpp"

namespace edgestate::live {
namespace {

// Uniform over the evictable devices of a group, or of all groups, however many others are pinned.
Ref draw_sample(State& state, const Group* group) {
  if (group != nullptr) {
    return group->evictable.record_at_position(
        static_cast<std::size_t>(state.random() % group->evictable.size()));
  }
  auto position = static_cast<std::size_t>(state.random() % state.devices.totals().evictable);
  for (const auto& slot : state.groups.slots()) {
    const std::size_t size = slot ? slot->evictable.size() : 0;
    if (position < size) {
      return slot->evictable.record_at_position(position);
    }
    position -= size;
  }
  return no_ref;
}

bool is_about_to_be_pinned(const State& state, Ref ref) {
  const Rules& rules = state.groups.rules();
  return state.devices.group_of(ref).retired && rules.pins(rules.place(state.devices[ref].id()));
}

Ref choose_victim(State& state, Group* group, bool spare_bridges) {
  CandidatePool& pool = group != nullptr ? group->candidates : state.devices.candidates();
  const UseClock clock = state.use_clock();
  const auto idleness = [&clock](std::uint32_t stamp) {
    return clock.idleness(stamp);
  };

  for (unsigned i = 0; i < state.settings().samples; ++i) {
    const Ref sample = draw_sample(state, group);
    pool.offer({sample, state.devices[sample].use_stamp}, idleness);
  }
  while (const auto candidate = pool.take_idlest(idleness)) {
    const Ref ref = candidate->record;
    const bool used_since = state.devices[ref].use_stamp != candidate->use_stamp;
    // Forgetting that a bridge is down would bring its devices back online.
    const bool spared =
        (spare_bridges && state.holds_members_offline(ref)) || is_about_to_be_pinned(state, ref);
    if (!used_since && !spared && ref != state.devices.followed()) {
      return ref;
    }
  }
  return no_ref;
}

/// One of the two caps that a write is under.
struct Cap {
  std::uint64_t limit = 0;
  std::uint64_t unevictable = 0;
  std::int64_t needed = 0;
};

template <typename Used, typename Evict>
bool clear_space(const Demand& demand, Cap cap, Used used, Evict evict) {
  // Keep 1/64 of the cap in reserve, so that known devices can still grow a little in a full store.
  const auto limit = static_cast<std::int64_t>(cap.limit);
  const std::int64_t usual_limit = limit - limit / 64;
  const auto total = [&] {
    return static_cast<std::int64_t>(used()) + cap.needed;
  };
  if (cap.needed <= 0 || total() <= usual_limit) {
    return true;
  }
  const bool can_fit =
      static_cast<std::int64_t>(cap.unevictable) + demand.unevictable <= usual_limit;
  if (demand.may_evict && can_fit) {
    // Far over a lowered cap, a write frees a little more than it takes, and upkeep does the rest.
    constexpr std::int64_t most_extra = 8 * block_cost;
    const std::int64_t target = std::max(usual_limit, total() - cap.needed - most_extra);
    while (evict()) {
      if (total() <= target) {
        return true;
      }
    }
  }
  return demand.may_use_reserve && total() <= limit;
}

}  // namespace

bool evict_one(State& state, Group* group) {
  const std::uint64_t evictable =
      group != nullptr ? group->evictable.size() : state.devices.totals().evictable;
  if (state.settings().eviction == EvictionPolicy::none || evictable == 0) {
    return false;
  }
  constexpr int rounds = 64;
  for (int round = 0; round < rounds; ++round) {
    const Ref victim = choose_victim(state, group, /*spare_bridges=*/round < rounds / 2);
    if (victim != no_ref) {
      remove_device(state, victim, Removal::evicted);
      return true;
    }
  }
  return false;
}

Outcome make_room(State& state, const Demand& demand) {
  const Policy& policy = state.groups.rules().own_policy_of(demand.group);
  if (policy.max_bytes) {
    // Looked up each time, because evicting its last device destroys the group.
    const auto group = [&] {
      return state.groups.find(demand.group);
    };
    const auto used = [&] {
      return group() != nullptr ? group()->bytes : 0;
    };
    const auto evict = [&] {
      return group() != nullptr && evict_one(state, group());
    };
    const Cap cap{*policy.max_bytes, group() != nullptr ? group()->pinned_bytes : 0, demand.growth};
    if (!clear_space(demand, cap, used, evict)) {
      return Outcome::group_full;
    }
  }
  const Cap cap{commit_limit(state.settings().max_memory),
                state.devices.totals().pinned_bytes + demand.shared,
                demand.growth + static_cast<std::int64_t>(demand.shared)};
  const auto used = [&] {
    return committed_bytes(state);
  };
  const auto evict = [&] {
    return evict_one(state, nullptr);
  };
  return clear_space(demand, cap, used, evict) ? Outcome::applied : Outcome::store_full;
}

}  // namespace edgestate::live
