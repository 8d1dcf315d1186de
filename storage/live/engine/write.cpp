#include "storage/live/engine/write.hpp"

#include <algorithm>

#include "storage/live/engine/merge.hpp"
#include "storage/live/engine/removal.hpp"

namespace edgestate::live {
namespace {

bool is_valid_id(std::string_view id) {
  return !id.empty() && id.size() <= limits::name_bytes;
}

bool is_within_limits(const Draft& draft) {
  return draft.readings() <= limits::fields && draft.notes() <= limits::fields;
}

bool announces_offline(const Update& update) {
  return update.availability == Availability::offline ||
         update.availability == Availability::offline_with_bridge;
}

std::optional<Moment> heard_in(const Update& update, const Life& life, const Merged& merged,
                               BootTime arrived) {
  if (update.hearing == Hearing::none || update.restamp || announces_offline(update) ||
      (update.hearing == Hearing::first_only && life.was_heard)) {
    return std::nullopt;
  }
  if (update.hearing == Hearing::reported) {
    return update.heard_at;
  }
  return update.replayed ? merged.latest : Moment::known(arrived);
}

OfflineMark offline_mark_after(const Update& update, const Life& life, const Merged& merged) {
  switch (update.availability) {
    case Availability::online:
      return OfflineMark::none;
    case Availability::offline:
      return OfflineMark::announced;
    case Availability::offline_with_bridge:
      return life.offline == OfflineMark::none ? OfflineMark::with_bridge : life.offline;
    case Availability::unchanged:
      break;
  }
  const bool live_reading = merged.carried_reading && !update.replayed && !update.restamp;
  return live_reading && update.reading_ends_offline ? OfflineMark::none : life.offline;
}

/// Returns whether anything changed that a snapshot keeps.
bool update_life(const State& state, Edit& edit, const Update& update, const Merged& merged,
                 BootTime arrived) {
  const Conditions& conditions = state.conditions;
  Life& life = edit.life();
  const Life before = life;

  const std::optional<Moment> heard = heard_in(update, life, merged, arrived);
  if (heard && (!life.was_heard || is_earlier(conditions, *life.heard(), *heard))) {
    life.set_heard(*heard);
  }

  life.offline = offline_mark_after(update, life, merged);
  const bool counts_as_offline = life.offline != OfflineMark::none && !edit.policy().ignore_offline;
  if (life.offline != OfflineMark::none && before.offline == OfflineMark::none) {
    life.vouched = is_vouched(conditions, life);
    life.word_at = PackedTime{arrived};
  }
  const bool vouches = update.availability == Availability::online || (heard && !update.replayed);
  if (vouches && !counts_as_offline) {
    life.vouched = true;
    // It is applied after the loss of the broker, so it came after, even in the same millisecond.
    life.word_at = PackedTime{std::max(arrived, conditions.broker_lost_at + Duration{1})};
  }

  life.held = update.hold.value_or(before.held);
  if (update.creates || edit.draft().readings() > 0) {
    life.placeholder = false;
  }
  // A placeholder's comings and goings are not worth a write to the SD card.
  return (!life.placeholder && life.heard() != before.heard()) || life.offline != before.offline ||
         life.held != before.held || life.placeholder != before.placeholder;
}

/// Returns whether a durable note changed.
bool merge_notes(Draft& draft, std::span<const NoteChange> notes) {
  bool durable = false;
  for (const NoteChange& note : notes) {
    const Draft::Slot* held = draft.find(note_name(note.key));
    const bool was_durable =
        held != nullptr && !held->erased && held->entry.value.text_kind() == TextKind::durable_note;
    durable = durable || was_durable || (note.durable && note.bytes);
    draft.set_note(note);
  }
  return durable;
}

/// What listeners are taken to know of a new device. If a bridge keeps it offline, its return with
/// the bridge is no news either.
Status first_status(const State& state, Edit& edit) {
  const Presence presence = Liveness(state, edit.life(), edit.policy(), state.now).presence();
  return presence.reason == Reason::bridge ? Status::online : presence.status;
}

std::uint32_t restored_use_stamp(const State& state, std::optional<Moment> last_heard) {
  // Well short of where either kind of stamp wraps and would look new.
  constexpr Duration longest_idle = std::chrono::days{20};
  const Moment heard = resolve(state.conditions, last_heard.value_or(Moment{}));
  const Duration idle = heard.is_known() ? state.now - heard.boot_time() : longest_idle;
  const BootTime used = state.now - std::clamp(idle, Duration{}, longest_idle);
  return UseClock(state.settings().eviction, used).first_stamp();
}

}  // namespace

void record_use(State& state, Ref ref) {
  Record& record = state.devices[ref];
  record.use_stamp =
      state.use_clock().after_use(record.use_stamp, state.random) & UseClock::stamp_mask;
}

Outcome apply_update(State& state, const Update& update, BootTime arrived) {
  if (!is_valid_id(update.device)) {
    return Outcome::bad_id;
  }
  const Ref found = state.devices.find(update.device);
  if (update.removes) {
    if (found != no_ref) {
      remove_device(state, found, Removal::deleted);
    }
    return Outcome::applied;
  }
  if (update.bridge && update.bridge->size() > limits::name_bytes) {
    return Outcome::bad_id;
  }
  if (const Outcome fault = check_sizes(update.fields, update.notes); fault != Outcome::applied) {
    return fault;
  }

  Edit edit(state, update.device, found);
  const Life before = edit.life();
  const Merged merged = merge_fields(state, edit, update, arrived);
  const bool notes_changed = merge_notes(edit.draft(), update.notes);
  if (!is_within_limits(edit.draft())) {
    return Outcome::too_many_fields;
  }
  const bool life_changed = update_life(state, edit, update, merged, arrived);
  const bool bridge_moved = update.bridge && edit.set_bridge(*update.bridge);

  Life& life = edit.life();
  const bool has_something_to_keep = !life.placeholder || life.held || edit.draft().notes() > 0 ||
                                     update.availability != Availability::unchanged;
  if (edit.is_new() && !has_something_to_keep) {
    return Outcome::applied;
  }
  const Outcome outcome =
      edit.commit(update.replayed ? Edit::Room::no_eviction : Edit::Room::evict);
  if (outcome != Outcome::applied) {
    return outcome;
  }

  const bool changed = merged.changed || notes_changed || life_changed || bridge_moved;
  // Its saved row may say that it is idle, and a restore would count keep_stale from then.
  const bool ended_idleness = life.vouched && !before.vouched && !life.placeholder;
  life.dirty = life.dirty || changed || ended_idleness;
  if (found != no_ref && (merged.changed || !update.replayed)) {
    record_use(state, edit.ref());
  }
  if (before.placeholder && !life.placeholder) {
    const bool was_missed = state.groups.rules().expected().contains(update.device);
    life.announced = was_missed ? Status::missing : first_status(state, edit);
  }
  const bool status_changed = edit.settle_status();
  // A device that was only vouched for has no new reading, but those it has may be fresh again.
  if (changed || life.counted != before.counted) {
    edit.tell_update();
  }
  if (status_changed) {
    state.tell(
        [&](ChangeListener& listener) { listener.on_status(state.view(edit.ref(), state.now)); });
  }
  const bool is_online = life.offline == OfflineMark::none;
  if (is_online != (before.offline == OfflineMark::none) &&
      (update.is_bridge || state.texts.find_name(bridge_name(update.device)) != no_text)) {
    bridge_changed(state, update.device, is_online);
  }
  return Outcome::applied;
}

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
  Draft& draft = edit.draft();
  for (const FieldChange& reading : device.readings) {
    Draft::Slot* slot = draft.find(reading.name);
    draft.set(slot != nullptr ? *slot : draft.add(reading.name), reading.value.value(),
              {reading.measured.value_or(Moment::unknown(state.now)), Origin::restored});
  }
  merge_notes(draft, device.notes);
  if (!is_within_limits(draft)) {
    return Outcome::too_many_fields;
  }

  Life& life = edit.life();
  life.placeholder = facts.placeholder && draft.readings() == 0;
  life.held = facts.held;
  life.offline = facts.offline;
  life.word_at = PackedTime{facts.idle_since.value_or(state.now)};
  if (facts.last_heard) {
    life.set_heard(*facts.last_heard);
  }
  edit.set_bridge(facts.bridge);
  if (const Outcome outcome = edit.commit(Edit::Room::restore); outcome != Outcome::applied) {
    return outcome;
  }

  // The restart is the outage that explains why a device that was online is unheard now.
  const bool was_online = edit.policy().ttl.is_while_online() && !facts.idle_since;
  life.announced = was_online ? Status::online : first_status(state, edit);
  edit.settle_status();
  Record& record = state.devices[edit.ref()];
  record.saved_in = device.saved_in;
  record.use_stamp = restored_use_stamp(state, facts.last_heard) & UseClock::stamp_mask;
  state.sweep.wanted = state.sweep.wanted || holds_members_offline(state, edit.ref());
  return Outcome::applied;
}

}  // namespace edgestate::live
