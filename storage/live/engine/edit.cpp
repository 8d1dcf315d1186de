#include "storage/live/engine/edit.hpp"

#include "storage/live/engine/eviction.hpp"

namespace edgestate::live {

namespace {

Circumstances circumstances_for(State& state, std::string_view id, Ref ref,
                                const std::optional<Placement>& placement) {
  if (placement) {
    const Policy& policy = state.groups.rules().policies_of(placement->group)[placement->source];
    return {state.conditions, policy, state.override_of(id)};
  }
  // New settings reach a device with the sweep, or with its next change if that comes first.
  if (state.devices.group_of(ref).retired) {
    place_anew(state, ref);
    if (state.sweep.resets_use_stamps) {
      state.devices[ref].use_stamp = state.use_clock().first_stamp() & UseClock::stamp_mask;
    }
  }
  return state.circumstances_of(ref);
}

}  // namespace

bool is_pinned(const Rules& rules, const Placement& placement, const PresenceRecord& record) {
  // A pinned group keeps its devices, but not every placeholder that stray topics make.
  return placement.expected || record.held || (!record.placeholder && rules.pins(placement));
}

void place_anew(State& state, Ref ref) {
  Record& record = state.devices[ref];
  const Placement placement = state.place(record.id());
  record.presence.expected = placement.expected;
  state.devices.set_membership(ref, placement,
                               is_pinned(state.groups.rules(), placement, record.presence));
}

Edit::Edit(State& state, std::string_view id, Ref ref)
    : state_(state),
      id_(id),
      ref_(ref),
      placement_(is_new() ? std::optional(state.place(id)) : std::nullopt),
      circumstances_(circumstances_for(state, id, ref, placement_)) {
  if (is_new()) {
    record_.expected = placement_->expected;
    record_.has_override = circumstances_.user != nullptr;
    record_.connection = state.conditions.connection;
    record_.set_contact(Contact::first_known, Moment::known(state.now));
    record_.set_since(Status::silent, Moment::known(state.now));
    state.draft.clear();
    return;
  }
  const Record& record = state.devices[ref];
  state.devices.group_of(ref).queue_of(record).prefetch(record.queue_position);
  record_ = record.presence;
  state.draft.load(record);
  if (record_.connection != state.conditions.connection) {
    take_outage(record_, state.conditions);
    mark_gap();
  }
}

void Edit::mark_gap() {
  // Only `while_online` readings turn stale from this, but all get the flag: neighbours with equal
  // state store it once, so the record does not grow.
  for (Draft::Slot& slot : draft().slots()) {
    slot.entry.state.set(ReadingState::after_gap);
  }
}

bool Edit::set_bridge(std::string_view bridge) {
  const std::string_view wanted = bridge == id_ ? "" : bridge;
  const std::string_view present =
      record_.bridge == no_text ? "" : without_mark(state_.texts.name(record_.bridge));
  if (wanted != present) {
    new_bridge_ = wanted;
    circumstances_.bridge = state_.bridge_state(wanted);
  }
  return new_bridge_.has_value();
}

Outcome Edit::commit(Room room) {
  DeviceTable& devices = state_.devices;
  // Eviction can move the field names that the draft points to, so these steps must come first.
  assessment_.emplace(record_, circumstances_, state_.now);
  unpack_if_lifetimes_change();
  find_readings_due();
  collect_changes();

  if (!is_new() && (devices[ref_].presence.held != record_.held ||
                    devices[ref_].presence.placeholder != record_.placeholder)) {
    placement_ = state_.place(id_);
  }
  if (const Outcome outcome = reserve(room); outcome != Outcome::applied) {
    return outcome;
  }

  const Contents contents = draft().settle();
  if (new_bridge_) {
    if (record_.bridge != no_text) {
      state_.texts.release_name(record_.bridge);
    }
    record_.bridge =
        new_bridge_->empty() ? no_text : state_.texts.use_name(bridge_name(*new_bridge_));
  }
  const bool pinned = placement_ && is_pinned(state_.groups.rules(), *placement_, record_);
  if (is_new()) {
    ref_ = devices.insert(id_, contents, *placement_, pinned);
    devices[ref_].use_stamp = state_.use_clock().first_stamp() & UseClock::stamp_mask;
  } else {
    ref_ = devices.rewrite(ref_, contents);
    if (placement_) {
      devices.set_membership(ref_, *placement_, pinned);
    }
  }
  return Outcome::applied;
}

Outcome Edit::reserve(Room room) {
  DeviceTable& devices = state_.devices;
  const Contents contents = draft().encode(DeviceTable::room_in_cell(id_.size()));
  const auto cost = static_cast<std::int64_t>(devices.cost_with(ref_, id_.size(), contents));
  const auto old_cost = static_cast<std::int64_t>(is_new() ? 0 : devices.cost_of(ref_));
  // A restore is exempt from the size limit, as an older snapshot may hold larger devices.
  if (cost > std::max<std::int64_t>(old_cost, limits::device_bytes) && room != Room::restore &&
      draft().content_bytes() > limits::device_bytes) {
    return Outcome::device_too_large;
  }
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

/// Readings may stay packed only while this edit cannot move the times at which they are due.
void Edit::unpack_if_lifetimes_change() {
  if (!draft().is_partial()) {
    return;
  }
  const PresenceRecord& stored = state_.devices[ref_].presence;
  const bool stays_online =
      stored.counted == Status::online && assessment_->presence().status == Status::online;
  const bool keeps_ttls = stored.traits() == record_.traits() && stored.asleep == record_.asleep &&
                          stored.rhythm.timeout() == record_.rhythm.timeout();
  if (!stays_online || !keeps_ttls) {
    draft().unpack_all();
  }
}

[[gnu::flatten]] void Edit::find_readings_due() {
  if (draft().is_partial()) {
    // The queue entry is at or before the time of every packed reading.
    readings_due_ = state_.devices.deadline_of(ref_);
  }
  const Policy& policy = circumstances_.policy;
  const bool names_matter = !policy.user_field_ttl.empty() || !policy.preset_field_ttl.empty();
  // Skip a reading that has the same state as the last one checked, and cannot be due sooner.
  const Entry* last = nullptr;
  bool last_is_fresh = false;
  for (const Draft::Slot& slot : draft().unpacked_slots()) {
    const Entry& entry = slot.entry;
    if (last != nullptr && !names_matter && entry.state == last->state) {
      const Moment measured = entry.stamp.measured;
      const Moment other = last->stamp.measured;
      const bool is_newer =
          measured.is_known() && other.is_known() && measured.boot_time() > other.boot_time();
      if (measured == other || (last_is_fresh && is_newer)) {
        continue;
      }
    }
    if (!slot.is_reading()) {
      continue;
    }
    last = &entry;
    last_is_fresh = false;
    const Ttl ttl = assessment_->ttl_of(slot.name, entry.state.default_ttl());
    if (!ttl.is_while_online()) {
      const auto [stale_at, delete_at] =
          assessment_->lifetime_of(entry.stamp.measured, entry.state, ttl);
      last_is_fresh = stale_at > state_.now;
      const BootTime due = last_is_fresh ? stale_at : delete_at;
      readings_due_ = std::min(readings_due_.value_or(never), due);
    }
  }
}

bool Edit::has_run_out() const {
  return !readings_due_ && assessment_->delete_at() <= state_.now;
}

BootTime Edit::deadline() const {
  const BootTime due = readings_due_ ? *readings_due_ : assessment_->delete_at();
  return std::clamp(std::min(due, assessment_->next_change()), state_.now + Duration{1}, never);
}

void Edit::store_record() {
  if (record_.dirty && !state_.devices[ref_].presence.dirty) {
    state_.tell([&](ChangeListener& listener) { listener.on_dirty(id_); });
  }
  state_.devices.set_presence(ref_, record_);
  // A deadline that only moves later leaves the queue alone: the entry is put back when it pops.
  if (const BootTime due = deadline(); due < state_.devices.deadline_of(ref_)) {
    state_.devices.reschedule(ref_, due);
  }
}

void Edit::collect_changes() {
  state_.changes.clear();
  if (state_.listeners.empty()) {
    return;
  }
  for (const Draft::Slot& slot : draft().unpacked_slots()) {
    if (slot.erased) {
      if (slot.entry.name != no_text && !slot.entry.value.is_note()) {
        erased_names_.emplace_back(slot.name);
      }
    } else if (slot.change != nullptr) {
      // Modified in place: copying a struct that was just written causes a store-forwarding stall.
      state_.changes.emplace_back(*slot.change).measured = slot.entry.stamp.measured;
    } else if (slot.confirmed_by != nullptr) {
      state_.changes.emplace_back(*slot.confirmed_by).measured = slot.entry.stamp.measured;
    }
  }
  for (const std::string& name : erased_names_) {
    state_.changes.push_back({.name = name});
  }
}

void Edit::tell_update() {
  if (record_.placeholder) {
    return;
  }
  const DeviceView view = state_.view(ref_, state_.now);
  state_.tell([&](ChangeListener& listener) { listener.on_update(view, state_.changes); });
}

void Edit::tell(News news) {
  const DeviceView view = state_.view(ref_, state_.now);
  if (news.status) {
    state_.tell([&](ChangeListener& listener) { listener.on_status(view); });
  }
  if (news.problem) {
    state_.tell([&](ChangeListener& listener) { listener.on_problem(view); });
  }
}

}  // namespace edgestate::live
