#include "storage/live/engine/merge.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "storage/live/presence/lagging_clock.hpp"

namespace edgestate::live {
namespace {

using Readings = Proof::Readings;
using Slot = Draft::Slot;

std::size_t text_size(const Value& value) {
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    return text->size();
  }
  const auto* array = std::get_if<JsonArray>(&value);
  return array != nullptr ? array->json.size() : 0;
}

/// Never 0. Snapshots keep it, so it must not depend on the store's seed.
[[gnu::noinline]] std::uint32_t replay_hash(const Value& value) {
  std::string json;
  append_json(json, value);
  constexpr std::uint32_t largest = (1U << (8 * Entry::replay_hash_bytes)) - 1;
  return 1 + hash_text(json, 0) % largest;
}

void note_replay(Slot& slot, std::uint32_t hash) {
  slot.entry.state.set(ReadingState::was_replayed);
  slot.entry.last_replay = hash;
}

class ReadingMerger {
 public:
  ReadingMerger(Edit& edit, const Observation& observation, const Proof& proof, BootTime arrived,
                BootTime now)
      : edit_(edit),
        draft_(edit.draft()),
        conditions_(edit.circumstances().conditions),
        policy_(edit.circumstances().policy),
        observation_(observation),
        proof_(proof),
        arrived_(arrived),
        now_(now),
        undated_(undated_stamp()) {}

  Merged run() {
    if (proof_.alive != Proof::Alive::no) {
      keep_silenced_readings_stale();
    }
    if (proof_.gap) {
      take_gap();
    }
    const bool is_ignored = observation_.replayed && policy_.retained == RetainedPolicy::ignore &&
                            proof_.readings != Readings::corrected;
    if (!is_ignored) {
      merge_fields();
      follow_clock();
    }
    for (const FieldMark& mark : observation_.marks) {
      take_mark(mark);
    }
    if (proof_.readings == Readings::complete) {
      erase_unlisted();
    }
    return std::move(merged_);
  }

 private:
  /// The stamp of those changes that have no time of their own.
  Stamp undated_stamp() const {
    const Origin origin = observation_.replayed ? Origin::retained : Origin::live;
    if (proof_.readings != Readings::reported && proof_.readings != Readings::complete) {
      return {proof_.measured.value_or(Moment::unknown(arrived_)), proof_.origin.value_or(origin)};
    }
    const bool has_age = !observation_.replayed || policy_.retained == RetainedPolicy::fresh;
    return {has_age ? Moment::known(arrived_) : Moment::unknown(arrived_), origin};
  }

  /// The device's assessment before this message. Computed lazily, as most messages never need it.
  const Assessment& before() {
    if (!before_) {
      before_.emplace(edit_.record(), edit_.circumstances(), now_);
    }
    return *before_;
  }

  Ttl ttl_of(const Slot& slot) {
    return before().ttl_of(slot.name, slot.entry.state.default_ttl());
  }

  bool is_fresh(const Slot& slot) {
    const Entry& entry = slot.entry;
    return now_ < before().lifetime_of(entry.stamp.measured, entry.state, ttl_of(slot)).stale_at;
  }

  /// Sets the flag, and adds the reading to `Merged::ended` if that makes it stale.
  void put_in_doubt(Slot& slot, ReadingState::Flag flag) {
    if (slot.entry.state.has(flag)) {
      return;
    }
    const bool was_fresh = is_fresh(slot);
    slot.entry.state.set(flag);
    merged_.changed = merged_.changed || flag != ReadingState::after_gap;
    if (was_fresh && !is_fresh(slot)) {
      merged_.ended.emplace_back(slot.name);
    }
  }

  /// Readings with an `auto` TTL turned stale when their device fell silent. Its return does not
  /// make them fresh again.
  void keep_silenced_readings_stale() {
    const PresenceRecord& record = edit_.record();
    const bool may_learn = policy_.ttl.is_learned() || record.ttl_code != 0 || record.asleep ||
                           record.has_override || record.counted != Status::online;
    if (!may_learn || arrived_ < before().silent_at()) {
      return;
    }
    for (Slot& slot : draft_.slots()) {
      if (slot.is_reading() && ttl_of(slot).is_learned() && !record.asleep) {
        slot.entry.state.set(ReadingState::ended);
      }
    }
  }

  void take_gap() {
    for (Slot& slot : draft_.slots()) {
      if (slot.is_reading()) {
        put_in_doubt(slot, ReadingState::after_gap);
      }
    }
  }

  void take_mark(const FieldMark& mark) {
    using Kind = FieldMark::Kind;
    for (Slot* slot : draft_.subtree(mark.name)) {
      ReadingState& state = slot->entry.state;
      if (mark.kind == Kind::unavailable) {
        put_in_doubt(*slot, ReadingState::unavailable);
      } else if (mark.kind == Kind::available && state.has(ReadingState::unavailable)) {
        state.set(ReadingState::unavailable, false);
        merged_.changed = true;
      } else if (mark.kind == Kind::failed ||
                 (mark.kind == Kind::no_reading && slot->change == nullptr &&
                  ttl_of(*slot).is_while_online())) {
        put_in_doubt(*slot, ReadingState::ended);
      }
    }
  }

  void erase_unlisted() {
    std::set<const Slot*> marked;
    for (const FieldMark& mark : observation_.marks) {
      const std::vector<Slot*> slots = draft_.subtree(mark.name);
      marked.insert(slots.begin(), slots.end());
    }
    for (Slot& slot : draft_.slots()) {
      if (slot.is_reading() && slot.change == nullptr && !marked.contains(&slot)) {
        erase(slot);
      }
    }
  }

  void merge_fields() {
    for (const FieldChange& change : observation_.fields) {
      if (!change.value) {
        merge_deletion(change);
      } else if (is_finite(*change.value)) {
        merge_value(change);
      } else {
        take_mark({change.name, FieldMark::Kind::no_reading});
      }
      // Stop early only at twice the limit, because later changes in the message may delete fields.
      if (draft_.readings() > 2 * limits::fields) {
        break;
      }
    }
  }

  /// Merges the fields again, dated by arrival, if the device's clock has gone back.
  void follow_clock() {
    PresenceRecord& record = edit_.record();
    if (observation_.replayed || !merged_.latest) {
      return;
    }
    // Only a message whose newest time is late, and whose values all have times, suggests a lagging
    // clock. An old value beside newer ones, such as a repeated battery level, does not.
    if (merged_.latest_late != merged_.latest || dated_ < merged_.carried) {
      merged_.late = 0;
      if (record.clock_behind) {
        draft_.set_note({.key = LaggingClock::note});
        record.clock_behind = false;
      }
      return;
    }
    LaggingClock clock(draft_.note(LaggingClock::note).value_or(""));
    const bool has_gone_back = clock.take(merged_.latest->boot_time(), arrived_);
    // Passing a temporary is safe: the draft copies text that is short enough to be inline.
    draft_.set_note({.key = LaggingClock::note, .bytes = clock.pack()});
    record.clock_behind = true;
    if (has_gone_back) {
      merged_ = {.ended = std::move(merged_.ended), .dated_by_arrival = true};
      merge_fields();
    }
  }

  bool is_dated(const FieldChange& change) const {
    return change.measured && !merged_.dated_by_arrival;
  }

  void keep_latest(std::optional<Moment>& latest, Moment moment) const {
    if (!latest || conditions_.is_earlier(*latest, moment)) {
      latest = moment;
    }
  }

  void set(Slot* slot, const FieldChange& change, Stamp stamp) {
    Slot& target = slot != nullptr ? *slot : draft_.add(change.name);
    draft_.set(target, *change.value, stamp);
    target.entry.state.renew(change.default_ttl);
    target.change = &change;
    merged_.changed = true;
    if (observation_.replayed && proof_.readings == Readings::reported) {
      note_replay(target, replay_hash(*change.value));
    }
  }

  void erase(Slot& slot) {
    draft_.erase(slot);
    merged_.changed = true;
  }

  // Flattened, as it runs for every field of every message. The rarer cases stay out of line.
  [[gnu::flatten]] void merge_value(const FieldChange& change) {
    ++merged_.carried;
    Slot* slot = draft_.find(change.name);
    const bool is_held = slot != nullptr && !slot->erased;
    if (proof_.readings != Readings::reported) {
      merge_unreported(slot, change);
    } else if (is_dated(change)) {
      merge_dated(slot, change);
    } else if (observation_.replayed && is_held && slot->change == nullptr) {
      merge_replayed(*slot, change);
    } else {
      set(slot, change, undated_);
    }
  }

  [[gnu::noinline]] void merge_unreported(Slot* slot, const FieldChange& change) {
    const bool is_held = slot != nullptr && !slot->erased;
    if (proof_.readings == Readings::complete || proof_.readings == Readings::corrected) {
      const ReadingState state = is_held ? slot->entry.state : ReadingState{};
      set(slot, change, {change.measured.value_or(undated_.measured), undated_.origin});
      if (is_held && proof_.readings == Readings::corrected) {
        // Decoding a value again does not make it newer, so it keeps the flags that make it stale.
        slot->entry.state.set(ReadingState::after_gap, state.has(ReadingState::after_gap));
        slot->entry.state.set(ReadingState::ended, state.has(ReadingState::ended));
      }
      return;
    }
    if (is_held && draft_.holds(*slot, *change.value)) {
      return;
    }
    if (is_held && proof_.readings == Readings::cached) {
      // The cached value may be older than the stored one, or from a report that was missed. Keep
      // the stored value, but mark it stale.
      put_in_doubt(*slot, ReadingState::ended);
      return;
    }
    set(slot, change, undated_);
    draft_.find(change.name)->entry.state.set(ReadingState::ended);
  }

  void merge_dated(Slot* slot, const FieldChange& change) {
    const Moment measured = *change.measured;
    ++dated_;
    keep_latest(merged_.latest, measured);
    const bool is_held = slot != nullptr && !slot->erased;
    const bool is_earlier = is_held && measured.kind() != Moment::Kind::unknown &&
                            conditions_.is_earlier(measured, slot->entry.stamp.measured);
    if (is_earlier || is_past_keeping(change)) {
      // A value is not counted as late if this same message has already set a newer one.
      if (!observation_.replayed && (!is_held || slot->change == nullptr)) {
        ++merged_.late;
        keep_latest(merged_.latest_late, measured);
      }
      if (observation_.replayed && is_held && draft_.holds(*slot, *change.value)) {
        confirm(*slot, change);
      }
    } else if (observation_.replayed && is_held && slot->change == nullptr &&
               conditions_.resolve(slot->entry.stamp.measured) == measured &&
               draft_.holds(*slot, *change.value)) {
      confirm(*slot, change);
    } else {
      set(slot, change, {measured, undated_.origin});
    }
  }

  /// Whether the reading would be deleted as soon as it was stored.
  [[gnu::noinline]] bool is_past_keeping(const FieldChange& change) {
    if (!change.measured->is_known() || now_ < change.measured->boot_time() + policy_.keep_stale) {
      return false;
    }
    const Ttl ttl = before().ttl_of(change.name, change.default_ttl);
    return before().lifetime_of(*change.measured, {}, ttl).delete_at <= now_;
  }

  /// Clears `after_gap`: the broker replayed the stored value, so no change was missed.
  [[gnu::noinline]] void confirm(Slot& held, const FieldChange& change) {
    if (held.entry.state.has(ReadingState::after_gap) && ttl_of(held).is_while_online()) {
      held.confirmed_by = &change;
      merged_.revived = true;
    }
    held.entry.state.set(ReadingState::after_gap, false);
  }

  /// Whether a replay with no time of its own may be newer than what is held.
  bool may_be_outdated(const Slot& held) {
    const Entry& entry = held.entry;
    if (conditions_.replays_are_old && entry.stamp.measured.kind() != Moment::Kind::unknown) {
      return false;
    }
    // With no gap since it was reported, every change to the retained value has been seen live.
    return entry.state.has(ReadingState::after_gap) || entry.stamp.origin != Origin::live ||
           !is_fresh(held);
  }

  [[gnu::noinline]] void merge_replayed(Slot& held, const FieldChange& change) {
    const std::uint32_t hash = replay_hash(*change.value);
    const bool is_leftover = held.entry.last_replay == hash;
    if (draft_.holds(held, *change.value)) {
      confirm(held, change);
      if (!is_leftover && held.entry.state.has(ReadingState::ended) &&
          ttl_of(held).is_while_online()) {
        held.entry.state.set(ReadingState::ended, false);
        held.confirmed_by = &change;
        merged_.changed = true;
      }
    } else if (!is_leftover && may_be_outdated(held)) {
      set(&held, change, undated_);
    } else {
      merged_.changed = merged_.changed || !is_leftover;
    }
    note_replay(held, hash);
  }

  void merge_deletion(const FieldChange& change) {
    if (proof_.readings == Readings::cached || proof_.readings == Readings::guessed) {
      return;
    }
    for (Slot* held : draft_.subtree(change.name)) {
      bool applies = true;
      if (proof_.readings == Readings::reported && is_dated(change)) {
        applies = !conditions_.is_earlier(*change.measured, held->entry.stamp.measured);
      } else if (proof_.readings == Readings::reported && observation_.replayed) {
        applies = held->change != nullptr || may_be_outdated(*held);
      }
      if (applies) {
        erase(*held);
      }
    }
  }

  Edit& edit_;
  Draft& draft_;
  const Conditions& conditions_;
  const Policy& policy_;
  const Observation& observation_;
  const Proof& proof_;
  BootTime arrived_;
  BootTime now_;
  Stamp undated_;
  std::optional<Assessment> before_;
  /// How many of the values carried have a time of their own.
  std::uint32_t dated_ = 0;
  Merged merged_;
};

}  // namespace

Outcome check_sizes(std::span<const FieldChange> fields, std::span<const NoteChange> notes) {
  for (const FieldChange& change : fields) {
    if (change.name.size() > limits::name_bytes) {
      return Outcome::name_too_long;
    }
    if (change.value && text_size(*change.value) > limits::value_bytes) {
      return Outcome::value_too_large;
    }
  }
  for (const NoteChange& note : notes) {
    if (note.key.size() > limits::name_bytes) {
      return Outcome::name_too_long;
    }
    if (note.bytes && note.bytes->size() > limits::note_bytes) {
      return Outcome::value_too_large;
    }
  }
  return Outcome::applied;
}

bool is_within_limits(const Draft& draft) {
  return draft.readings() <= limits::fields && draft.notes() <= limits::fields;
}

bool is_finite(const Value& value) {
  const auto* real = std::get_if<double>(&value);
  return real == nullptr || std::isfinite(*real);
}

Merged merge_readings(Edit& edit, const Observation& observation, const Proof& proof,
                      BootTime arrived, BootTime now) {
  return ReadingMerger(edit, observation, proof, arrived, now).run();
}

bool merge_notes(Draft& draft, std::span<const NoteChange> notes) {
  bool durable_changed = false;
  for (const NoteChange& note : notes) {
    const Slot* held = draft.find(note_name(note.key));
    const bool was_durable =
        held != nullptr && !held->erased && held->entry.value.text_kind() == TextKind::durable_note;
    const bool is_durable = note.durable && note.bytes;
    if (was_durable && is_durable && draft.note(note.key) == note.bytes) {
      continue;
    }
    durable_changed = durable_changed || was_durable || is_durable;
    draft.set_note(note);
  }
  return durable_changed;
}

}  // namespace edgestate::live
