#include "storage/live/engine/reinstate.hpp"

#include <algorithm>
#include <deque>

#include "storage/live/engine/expected.hpp"
#include "storage/live/engine/merge.hpp"
#include "storage/live/engine/overrides.hpp"
#include "storage/live/engine/removal.hpp"
#include "storage/live/engine/write.hpp"

namespace edgestate::live {
namespace {

std::uint32_t restored_use_stamp(const State& state, std::optional<Moment> last_heard) {
  // Cap the idle time well below where LRU and LFU stamps wrap, or the device would look just used.
  constexpr Duration longest_idle = std::chrono::days{20};
  const Moment heard = state.conditions.resolve(last_heard.value_or(Moment{}));
  const Duration idle = heard.is_known() ? state.now - heard.boot_time() : longest_idle;
  const BootTime used = state.now - std::clamp(idle, Duration{}, longest_idle);
  return UseClock(state.settings().eviction, used).first_stamp();
}

void restore_readings(Draft& draft, const SavedDevice& device, BootTime now) {
  for (std::size_t i = 0; i < device.readings.size(); ++i) {
    const FieldChange& reading = device.readings[i];
    if (!is_finite(reading.value.value())) {
      continue;
    }
    Draft::Slot* slot = draft.find(reading.name);
    slot = slot != nullptr ? slot : &draft.add(reading.name);
    draft.set(*slot, *reading.value,
              {reading.measured.value_or(Moment::unknown(now)), Origin::restored});

    const ReadingFacts facts =
        i < device.reading_facts.size() ? device.reading_facts[i] : ReadingFacts{};
    ReadingState& state = slot->entry.state;
    state.renew(facts.default_ttl);
    state.set(ReadingState::after_gap);
    state.set(ReadingState::was_replayed, facts.last_replay != 0);
    state.set(ReadingState::ended, facts.ended);
    state.set(ReadingState::unavailable, facts.unavailable);
    slot->entry.last_replay = facts.last_replay;
  }
}

void restore_evidence(PresenceRecord& record, const DeviceFacts& facts, BootTime now) {
  record.held = facts.held;
  record.offline = facts.offline;
  record.asleep = facts.asleep;
  record.had_gap = true;
  record.set_traits(facts.traits);
  record.rhythm = Rhythm(facts.rhythm);
  if (facts.last_heard) {
    record.set_contact(Contact::heard, *facts.last_heard);
  } else {
    record.set_contact(facts.presumed_online ? Contact::presumed : Contact::first_known,
                       facts.first_known.value_or(Moment::unknown(facts.idle_since.value_or(now))));
  }
}

void restore_conclusions(Edit& edit, const DeviceFacts& facts, BootTime now) {
  PresenceRecord& record = edit.record();
  const Assessment& assessment = edit.assessment();
  if (facts.since) {
    record.set_since(facts.status, *facts.since);
    record.announced = facts.announced;
    record.at_fault = facts.at_fault;
  } else {
    // Format 1 kept no status. A device that is not idle was online until the restart.
    const bool was_online = assessment.timeout().is_while_online() && !facts.idle_since;
    record.announced = was_online ? Status::online : first_status(assessment);
    record.set_since(record.announced, Moment::unknown(facts.idle_since.value_or(now)));
  }
  record.counted = assessment.presence().status;
  record.problem = assessment.problem();
}

/// Copies the readings of a record into the draft. `texts` keeps their names and values, which move
/// in the store when room is made.
void copy_readings(const State& state, Ref from, Draft& draft, std::deque<std::string>& texts) {
  std::string scratch;
  state.devices.scan_entries(from, [&](const Entry& entry) {
    if (entry.value.is_note()) {
      return true;
    }
    Value value = entry.value.unpack(state.texts, scratch);
    if (const auto* text = std::get_if<std::string_view>(&value)) {
      value = std::string_view(texts.emplace_back(*text));
    } else if (const auto* array = std::get_if<JsonArray>(&value)) {
      value = JsonArray{texts.emplace_back(array->json)};
    }
    Draft::Slot& slot = draft.add(texts.emplace_back(state.texts.name(entry.name)));
    draft.set(slot, value, entry.stamp);
    slot.entry.state = entry.state;
    slot.entry.last_replay = entry.last_replay;
    return true;
  });
}

Outcome copy_device(State& state, Ref from, const std::string& to) {
  Edit edit(state, to, no_ref);
  std::deque<std::string> texts;
  copy_readings(state, from, edit.draft(), texts);

  PresenceRecord& record = edit.record();
  const PresenceRecord of_new_id = std::exchange(record, state.devices[from].presence);
  const TextId bridge = std::exchange(record.bridge, no_text);
  record.expected = of_new_id.expected;
  record.has_override = of_new_id.has_override;
  record.held = false;
  record.clock_behind = false;
  record.dirty = true;
  if (bridge != no_text) {
    edit.set_bridge(texts.emplace_back(without_mark(state.texts.name(bridge))));
  }
  const Outcome outcome = edit.commit(Edit::Room::evict);
  if (outcome == Outcome::applied) {
    edit.store_record();
  }
  return outcome;
}

}  // namespace

Outcome restore_device(State& state, const SavedDevice& device) {
  const DeviceFacts& facts = device.facts;
  if (!is_valid_id(device.id) || facts.bridge.size() > limits::name_bytes) {
    return Outcome::bad_id;
  }
  if (const Outcome fault = check_sizes(device.readings, device.notes); fault != Outcome::applied) {
    return fault;
  }
  if (state.devices.find(device.id) != no_ref) {
    return Outcome::applied;
  }

  Edit edit(state, device.id, no_ref);
  restore_readings(edit.draft(), device, state.now);
  merge_notes(edit.draft(), device.notes);
  if (!is_within_limits(edit.draft())) {
    return Outcome::too_many_fields;
  }
  PresenceRecord& record = edit.record();
  record.placeholder = facts.placeholder && edit.draft().readings() == 0;
  restore_evidence(record, facts, state.now);
  edit.set_bridge(facts.bridge);
  if (const Outcome outcome = edit.commit(Edit::Room::restore); outcome != Outcome::applied) {
    return outcome;
  }
  restore_conclusions(edit, facts, state.now);
  edit.store_record();

  Record& stored = state.devices[edit.ref()];
  stored.saved_in = device.saved_in;
  stored.use_stamp = restored_use_stamp(state, facts.last_heard) & UseClock::stamp_mask;
  if (facts.last_heard && facts.last_heard->is_known()) {
    BootTime& deaf_since = state.conditions.broker_outage.began;
    deaf_since = std::max(deaf_since, facts.last_heard->boot_time());
  }
  // The sweep tells listeners of status changes from while the gateway was down.
  state.sweep.wanted = state.sweep.wanted || record.counted != record.announced ||
                       state.holds_members_offline(edit.ref());
  return Outcome::applied;
}

Outcome rename_device(State& state, const std::string& from, const std::string& to) {
  if (!is_valid_id(to)) {
    return Outcome::bad_id;
  }
  if (from == to) {
    return Outcome::applied;
  }
  const DeviceOverride* said = state.override_of(from);
  const std::optional<DeviceOverride> user = said != nullptr ? std::optional(*said) : std::nullopt;
  if (user) {
    change_override(state, to, *user);
  }
  if (const Ref old = state.devices.find(from);
      old != no_ref && !state.devices[old].presence.placeholder) {
    if (const Ref in_the_way = state.devices.find(to); in_the_way != no_ref) {
      remove_device(state, in_the_way, Removal::deleted);
    }
    if (const Outcome outcome = copy_device(state, state.devices.find(from), to);
        outcome != Outcome::applied) {
      return outcome;
    }
    const DeviceView renamed = state.view(state.devices.find(to), state.now);
    state.tell([&](ChangeListener& listener) { listener.on_rename(from, renamed); });
    state.tell([&](ChangeListener& listener) { listener.on_update(renamed, {}); });
  }

  // A `watched` override moves to the new id, so only a group can still expect the old one.
  if (!state.groups.rules().expected().contains(from)) {
    state.expected.erase(from);
  }
  remove_and_expect(state, from, Removal::renamed);
  if (user) {
    change_override(state, from, {});
  }
  // The new id may be in a group with other timeouts.
  if (const Ref renamed = state.devices.find(to); renamed != no_ref) {
    state.devices.reschedule(renamed, state.now);
  }
  return Outcome::applied;
}

}  // namespace edgestate::live
