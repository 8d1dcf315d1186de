#include "storage/live/engine/merge.hpp"

namespace edgestate::live {
namespace {

std::size_t text_size(const Value& value) {
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    return text->size();
  }
  const auto* array = std::get_if<JsonArray>(&value);
  return array != nullptr ? array->json.size() : 0;
}

/// The stamp of those changes in the update that have no time of their own.
Stamp undated_stamp(const Update& update, const Policy& policy, BootTime arrived) {
  if (update.restamp) {
    return *update.restamp;
  }
  if (!update.replayed) {
    return {Moment::known(arrived), Origin::live};
  }
  const bool dates_from_now = policy.retained == RetainedPolicy::fresh;
  return {dates_from_now ? Moment::known(arrived) : Moment::unknown(arrived), Origin::retained};
}

class FieldMerger {
 public:
  FieldMerger(const State& state, Edit& edit, const Update& update, BootTime arrived)
      : state_(state),
        draft_(edit.draft()),
        policy_(edit.policy()),
        update_(update),
        undated_(undated_stamp(update, policy_, arrived)) {}

  /// Returns whether it changed anything.
  bool merge(const FieldChange& change) {
    // Not value_or, whose copy of a value just written stalls the processor.
    const Stamp stamp{change.measured ? *change.measured : undated_.measured, undated_.origin};
    if (!change.value) {
      bool erased = false;
      for (Draft::Slot* slot : draft_.subtree(change.name)) {
        if (may_replace(*slot, change, stamp)) {
          draft_.erase(*slot);
          erased = true;
        }
      }
      return erased;
    }
    Draft::Slot* slot = draft_.find(change.name);
    if (slot == nullptr) {
      slot = &draft_.add(change.name);
    } else if (!slot->erased && !may_replace(*slot, change, stamp)) {
      return false;
    }
    draft_.set(*slot, *change.value, stamp);
    slot->change = &change;
    return true;
  }

 private:
  bool may_replace(const Draft::Slot& held, const FieldChange& change, Stamp stamp) const {
    if (update_.restamp) {
      return true;
    }
    const Moment held_time = held.entry.stamp.measured;
    if (stamp.measured.kind() != Moment::Kind::unknown &&
        is_earlier(state_.conditions, stamp.measured, held_time)) {
      return false;
    }
    if (!update_.replayed || held.change != nullptr) {
      return true;
    }
    const bool same_value = change.value && draft_.holds(held, *change.value);
    if (change.measured) {
      return !same_value || resolve(state_.conditions, held_time) != *change.measured;
    }
    return !same_value && (policy_.retained == RetainedPolicy::fresh || !is_fresh_by_ttl(held));
  }

  bool is_fresh_by_ttl(const Draft::Slot& held) const {
    const Ttl ttl = policy_.ttl_of(held.name);
    return !ttl.is_while_online() &&
           state_.now <
               lifetime_of(state_.conditions, policy_, held.entry.stamp.measured, ttl.length())
                   .stale_at;
  }

  const State& state_;
  Draft& draft_;
  const Policy& policy_;
  const Update& update_;
  Stamp undated_;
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

bool is_earlier(const Conditions& conditions, Moment moment, Moment other) {
  moment = resolve(conditions, moment);
  other = resolve(conditions, other);
  if (moment.kind() == other.kind()) {
    return moment.kind() != Moment::Kind::unknown && moment.since_epoch() < other.since_epoch();
  }
  // What has only a date was measured before the clock could be trusted, so before anything known.
  return other.is_known() || moment.kind() == Moment::Kind::unknown;
}

[[gnu::flatten]] Merged merge_fields(const State& state, Edit& edit, const Update& update,
                                     BootTime arrived) {
  Merged merged;
  if (update.replayed && !update.restamp && edit.policy().retained == RetainedPolicy::ignore) {
    return merged;
  }
  FieldMerger merger(state, edit, update, arrived);
  for (const FieldChange& change : update.fields) {
    if (merger.merge(change)) {
      merged.changed = true;
    }
    if (change.value) {
      merged.carried_reading = true;
      if (change.measured &&
          (!merged.latest || is_earlier(state.conditions, *merged.latest, *change.measured))) {
        merged.latest = change.measured;
      }
    }
    // Twice the limit, as later changes may delete what the device had.
    if (edit.draft().readings() > 2 * limits::fields) {
      break;
    }
  }
  return merged;
}

}  // namespace edgestate::live
