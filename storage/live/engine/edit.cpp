#include "storage/live/engine/edit.hpp"

#include "storage/live/engine/eviction.hpp"

namespace edgestate::live {

bool is_pinned(const Rules& rules, const Placement& placement, const Life& life) {
  // A pinned group keeps its devices, but not every placeholder that stray topics make.
  return placement.expected || life.held || (!life.placeholder && rules.pins(placement));
}

void regroup(State& state, Ref ref) {
  if (!state.devices.group_of(ref).retired) {
    return;
  }
  Record& record = state.devices[ref];
  const Placement placement = state.groups.place(record.id());
  state.devices.set_membership(ref, placement,
                               is_pinned(state.groups.rules(), placement, record.life));
  if (state.sweep.resets_use_stamps) {
    record.use_stamp = state.use_clock().first_stamp() & UseClock::stamp_mask;
  }
}

Edit::Edit(State& state, std::string_view id, Ref ref) : state_(state), id_(id), ref_(ref) {
  if (is_new()) {
    placement_ = state.groups.place(id);
    policy_ = &state.groups.rules().policies_of(placement_->group)[placement_->source];
    life_.word_at = PackedTime{state.now};
    state.draft.load({});
    return;
  }
  regroup(state, ref);
  const Record& record = state.devices[ref];
  state.devices.group_of(ref).queue_of(record).prefetch(record.queue_position);
  policy_ = &state.devices.policy_of(ref);
  life_ = record.life;
  std::string scratch;
  state.draft.load(state.devices.body(ref, scratch));
}

bool Edit::set_bridge(std::string_view bridge) {
  const std::string_view wanted = bridge == id_ ? "" : bridge;
  const std::string_view present =
      life_.bridge == no_text ? "" : without_mark(state_.texts.name(life_.bridge));
  if (wanted != present) {
    new_bridge_ = wanted;
  }
  return new_bridge_.has_value();
}

Outcome Edit::commit(Room room) {
  DeviceTable& devices = state_.devices;
  // Making room moves names, so all that needs them comes first.
  readings_due_ = live::readings_due(state_, draft(), *policy_);
  collect_changes();

  if (!is_new() && (devices[ref_].life.held != life_.held ||
                    devices[ref_].life.placeholder != life_.placeholder)) {
    placement_ = state_.groups.place(id_);
  }
  if (const Outcome outcome = reserve(room); outcome != Outcome::applied) {
    return outcome;
  }

  Body body = draft().settle();
  if (new_bridge_) {
    if (life_.bridge != no_text) {
      state_.texts.release_name(life_.bridge);
    }
    life_.bridge =
        new_bridge_->empty() ? no_text : state_.texts.use_name(bridge_name(*new_bridge_));
  }
  const bool pinned = placement_ && is_pinned(state_.groups.rules(), *placement_, life_);
  if (is_new()) {
    ref_ = devices.insert(id_, body, *placement_, pinned);
    devices[ref_].use_stamp = state_.use_clock().first_stamp() & UseClock::stamp_mask;
  } else {
    ref_ = devices.rewrite(ref_, body);
    if (placement_) {
      devices.set_membership(ref_, *placement_, pinned);
    }
  }
  return Outcome::applied;
}

Outcome Edit::reserve(Room room) {
  DeviceTable& devices = state_.devices;
  const auto cost =
      static_cast<std::int64_t>(devices.cost_with(ref_, id_.size(), draft().encode()));
  const auto old_cost = static_cast<std::int64_t>(is_new() ? 0 : devices.cost_of(ref_));
  std::uint64_t shared = draft().cost_of_new_names();
  if (new_bridge_ && !new_bridge_->empty()) {
    shared += state_.texts.cost_of(new_bridge_->size() + 1);
  }
  if (cost <= old_cost && shared == 0) {
    return Outcome::applied;
  }
  const std::string_view group = placement_ ? placement_->group : devices.group_of(ref_).name;
  const bool was_pinned = !is_new() && devices[ref_].pinned;
  const Demand demand{.group = group,
                      .growth = cost - old_cost,
                      .shared = shared + (placement_ ? GroupTable::cost_of(group) : 0),
                      .unevictable = was_pinned ? cost - old_cost : cost,
                      .may_evict = room == Room::evict,
                      .may_use_reserve = !is_new() || room == Room::restore};
  devices.follow(ref_);
  const Outcome outcome = make_room(state_, demand);
  ref_ = devices.followed();
  devices.follow(no_ref);
  return outcome;
}

bool Edit::settle_status() {
  const Liveness liveness(state_, life_, *policy_, state_.now);
  const bool must_tell = update_status(life_, liveness, state_.now);
  if (life_.dirty && !state_.devices[ref_].life.dirty) {
    state_.tell([&](ChangeListener& listener) { listener.on_dirty(id_); });
  }
  state_.devices.set_life(ref_, life_);
  // A deadline that only moves later leaves the queue alone: the entry is put back when it pops.
  const BootTime deadline = next_deadline(life_, liveness, readings_due_, state_.now);
  if (deadline < state_.devices.deadline_of(ref_)) {
    state_.devices.reschedule(ref_, deadline);
  }
  return must_tell;
}

void Edit::collect_changes() {
  state_.changes.clear();
  if (state_.listeners.empty()) {
    return;
  }
  for (const Draft::Slot& slot : draft().slots()) {
    if (slot.erased) {
      if (slot.entry.name != no_text && !slot.entry.value.is_note()) {
        erased_names_.emplace_back(slot.name);
      }
    } else if (slot.change != nullptr) {
      // Built in place, as copying one just written stalls the processor.
      state_.changes.emplace_back(*slot.change).measured = slot.entry.stamp.measured;
    }
  }
  for (const std::string& name : erased_names_) {
    state_.changes.push_back({.name = name});
  }
}

void Edit::tell_update() {
  if (life_.placeholder) {
    return;
  }
  const DeviceView view = state_.view(ref_, state_.now);
  state_.tell([&](ChangeListener& listener) { listener.on_update(view, state_.changes); });
}

}  // namespace edgestate::live
