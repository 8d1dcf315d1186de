#include "storage/live/engine/write.hpp"

#include <algorithm>
#include <array>

#include "storage/live/engine/expected.hpp"
#include "storage/live/engine/merge.hpp"
#include "storage/live/engine/overrides.hpp"
#include "storage/live/engine/removal.hpp"
#include "storage/live/engine/upkeep.hpp"

namespace edgestate::live {
namespace {

/// A copy of an id. The caller's may point into the store's memory, which moves during a write.
class IdCopy {
 public:
  explicit IdCopy(std::string_view id) : size_(id.copy(bytes_.data(), bytes_.size())) {}

  std::string_view text() const { return {bytes_.data(), size_}; }

 private:
  std::array<char, limits::name_bytes> bytes_;
  std::size_t size_;
};

Outcome check_observation(const Observation& observation) {
  if (observation.bridge && observation.bridge->size() > limits::name_bytes) {
    return Outcome::bad_id;
  }
  return check_sizes(observation.fields, observation.notes);
}

bool is_live_reading(const Observation& observation, const Proof& proof) {
  return !observation.replayed && proof.alive == Proof::Alive::yes &&
         std::ranges::any_of(observation.fields,
                             [](const FieldChange& change) { return change.value.has_value(); });
}

/// Whether a sign of life would keep any of its readings fresh for longer.
bool freshness_follows_status(Edit& edit, BootTime now) {
  const Assessment assessment = edit.assess(now);
  return std::ranges::any_of(edit.draft().slots(), [&](const Draft::Slot& slot) {
    const Ttl ttl = assessment.ttl_of(slot.name, slot.entry.state.default_ttl());
    return slot.is_reading() && (ttl.is_while_online() || ttl.is_learned());
  });
}

/// One observation on its way into one device.
class Write {
 public:
  Write(State& state, std::string_view id, Ref ref, const Observation& observation,
        const Proof& proof, BootTime arrived)
      : state_(state),
        id_(id),
        observation_(observation),
        proof_(proof),
        arrived_(arrived),
        edit_(state, id, ref),
        before_(edit_.record()) {}

  Receipt run() {
    PresenceRecord& record = edit_.record();
    if (observation_.traits) {
      record.set_traits(*observation_.traits);
    }
    const IdCopy bridge(observation_.bridge.value_or(""));
    const bool bridge_moved = observation_.bridge && edit_.set_bridge(bridge.text());
    const Merged merged = merge_readings(edit_, observation_, proof_, arrived_, state_.now);
    const bool notes_changed = merge_notes(edit_.draft(), observation_.notes);
    if (!is_within_limits(edit_.draft())) {
      return {Outcome::too_many_fields};
    }
    update_record(merged);

    const bool was_new = edit_.is_new();
    const bool has_something_to_keep = !record.placeholder || record.held ||
                                       edit_.draft().notes() > 0 ||
                                       proof_.word != Proof::Word::none;
    if (was_new && !has_something_to_keep) {
      return {Outcome::applied, merged.late};
    }
    const Outcome outcome =
        edit_.commit(observation_.replayed ? Edit::Room::no_eviction : Edit::Room::evict);
    if (outcome != Outcome::applied) {
      return {outcome};
    }
    if (!was_new && (merged.changed || !observation_.replayed)) {
      record_use(state_, edit_.ref());
    }
    if (bridge_moved) {
      review_members(state_, id_);
    }
    finish(merged, merged.changed || notes_changed || bridge_moved || evidence_changed());
    return {Outcome::applied, merged.late};
  }

 private:
  void update_record(const Merged& merged) {
    PresenceRecord& record = edit_.record();
    if (record.placeholder && (proof_.creates || edit_.draft().readings() > 0)) {
      record.placeholder = false;
      if (record.contact == Contact::first_known && !record.expected) {
        record.set_contact(Contact::first_known, Moment::known(state_.now));
      }
    }
    // A message that was dropped for its time must not keep the older values fresh for longer.
    if (merged.late > 0 && merged.late == merged.carried &&
        freshness_follows_status(edit_, state_.now)) {
      proof_.alive = Proof::Alive::no;
      proof_.reading_ends_offline = false;
    }
    take_evidence(record, proof_,
                  {.at = arrived_,
                   .replayed = observation_.replayed,
                   .carries_reading = merged.carried > 0,
                   .heard_at = merged.dated_by_arrival ? std::nullopt : observation_.heard_at,
                   .measured = merged.latest},
                  edit_.circumstances());
    record.held = observation_.hold.value_or(bool{before_.held});
  }

  /// Whether the record's evidence changed in a way that a snapshot keeps.
  bool evidence_changed() {
    const PresenceRecord& record = edit_.record();
    const bool contact_changed =
        record.contact_at() != before_.contact_at() || record.contact != before_.contact;
    // A placeholder's contact time is not worth a write to the SD card.
    return (!record.placeholder && contact_changed) || record.offline != before_.offline ||
           record.held != before_.held || record.placeholder != before_.placeholder ||
           record.asleep != before_.asleep || record.traits() != before_.traits();
  }

  void finish(const Merged& merged, bool changed) {
    PresenceRecord& record = edit_.record();
    record.dirty = record.dirty || changed;
    const bool is_added = before_.placeholder && !record.placeholder;
    if (is_added) {
      record.announced = record.expected ? Status::missing : first_status(edit_.assessment());
    }
    // A retained message does not say when it was sent.
    const Moment cause =
        observation_.replayed ? Moment::unknown(arrived_) : Moment::known(arrived_);
    const News news = conclude(record, edit_.assessment(), state_.now, cause);
    edit_.store_record();

    const DeviceView view = state_.view(edit_.ref(), state_.now);
    if (is_added) {
      state_.tell([&](ChangeListener& listener) { listener.on_add(view); });
    }
    if (changed || merged.revived || record.counted != before_.counted) {
      edit_.tell_update();
    }
    if (!merged.ended.empty()) {
      state_.tell([&](ChangeListener& listener) { listener.on_expire(view, merged.ended); });
    }
    edit_.tell(news);

    const bool is_online = record.offline == OfflineMark::none;
    if (is_online != (before_.offline == OfflineMark::none) &&
        (observation_.is_bridge || state_.texts.find_name(bridge_name(id_)) != no_text)) {
      bridge_changed(state_, id_, is_online);
    }
  }

  State& state_;
  std::string_view id_;
  const Observation& observation_;
  Proof proof_;
  BootTime arrived_;
  Edit edit_;
  PresenceRecord before_;
};

/// Handles a message for an id that the user has retired. Only a live reading brings it back.
Receipt observe_retired(State& state, const std::string& id, Observation observation, Proof proof,
                        BootTime arrived) {
  if (is_live_reading(observation, proof)) {
    DeviceOverride user = *state.override_of(id);
    user.retired = false;
    change_override(state, id, std::move(user));
  } else {
    // Notes and availability are still kept, as for any id that is not yet a device.
    observation.fields = {};
    proof.creates = false;
  }
  return Write(state, id, state.devices.find(id), observation, proof, arrived).run();
}

Receipt observe_device(State& state, std::string_view id, const Observation& observation,
                       const Proof& proof, BootTime arrived) {
  const Ref ref = state.devices.find(id);
  if (ref == no_ref || state.devices[ref].presence.placeholder) {
    if (const DeviceOverride* user = state.override_of(id); user != nullptr && user->retired) {
      return observe_retired(state, std::string(id), observation, proof, arrived);
    }
  }
  return Write(state, id, ref, observation, proof, arrived).run();
}

/// Handles a bridge going offline. Due timeouts are processed first, or they would be blamed on the
/// bridge's outage and go unreported.
Receipt observe_bridge_down(State& state, std::string_view id, Observation observation,
                            const Proof& proof, BootTime arrived) {
  const IdCopy outer_bridge(observation.bridge.value_or(""));
  if (observation.bridge) {
    observation.bridge = outer_bridge.text();
  }
  review_due(state);
  return observe_device(state, id, observation, proof, arrived);
}

}  // namespace

bool is_valid_id(std::string_view id) {
  return !id.empty() && id.size() <= limits::name_bytes;
}

Status first_status(const Assessment& assessment) {
  const Presence presence = assessment.presence();
  return presence.reason == Reason::bridge ? Status::online : presence.status;
}

void record_use(State& state, Ref ref) {
  Record& record = state.devices[ref];
  record.use_stamp =
      state.use_clock().after_use(record.use_stamp, state.random) & UseClock::stamp_mask;
}

Receipt take_observation(State& state, const Observation& observation, Proof proof,
                         BootTime arrived) {
  if (!is_valid_id(observation.device)) {
    return {Outcome::bad_id};
  }
  const IdCopy copy(observation.device);
  const std::string_view id = copy.text();
  if (observation.evidence == Evidence::removal || observation.evidence == Evidence::retraction) {
    const bool was_device = observation.evidence == Evidence::removal;
    remove_and_expect(state, id, was_device ? Removal::deleted : Removal::retracted);
    return {};
  }
  if (const Outcome fault = check_observation(observation); fault != Outcome::applied) {
    return {fault};
  }
  const bool says_offline =
      proof.word == Proof::Word::offline || proof.word == Proof::Word::offline_with_bridge;
  if (says_offline && state.texts.find_name(bridge_name(id)) != no_text) {
    return observe_bridge_down(state, id, observation, proof, arrived);
  }
  return observe_device(state, id, observation, proof, arrived);
}

}  // namespace edgestate::live
