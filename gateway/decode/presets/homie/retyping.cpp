#include "gateway/decode/presets/homie/retyping.hpp"

#include <algorithm>
#include <utility>

namespace edgestate::decode::homie {
namespace {

std::string json_of(const Value& value) {
  std::string json;
  append_json(json, value);
  return json;
}

bool sets_a_value(const FieldChange& change) {
  return change.value.has_value();
}

}  // namespace

void Retyping::declare(std::string_view field, Property property, Datatype datatype) {
  if (property.declared == datatype && (!property.text || property.read_as == datatype)) {
    return;
  }
  if (property.text && property.read_as != datatype) {
    retype(field, property, datatype);
  }
  property.declared = datatype;
  property.read_as = datatype;
  notes_.push_back(property.to_note(message_.fields(), field));
}

void Retyping::forget(std::string_view field, Property property) {
  if (std::exchange(property.declared, Datatype::unknown) != Datatype::unknown) {
    notes_.push_back(property.to_note(message_.fields(), field));
  }
}

Verdict Retyping::submit(Observation observation) {
  observation.evidence = Evidence::none;
  observation.notes = notes_;
  Verdict verdict = message_.submit(observation);
  for (auto& [origin, changes] : changes_) {
    if (verdict.applied()) {
      message_.fields().changes() = std::move(changes);
      verdict = message_.submit({.evidence = Evidence::correction, .origin = origin});
    }
  }
  return verdict;
}

std::vector<FieldChange> Retyping::read(std::string_view field, std::string_view text,
                                        Datatype datatype) {
  add_typed(message_, field, text, datatype);
  message_.fields().marks().clear();
  return std::exchange(message_.fields().changes(), {});
}

std::optional<Stamp> Retyping::stamp_of(const std::vector<FieldChange>& changes) {
  if (!held_) {
    held_.emplace();
    message_.find(message_.id())->for_each_reading([this](const Reading& reading) {
      held_->emplace(reading.name, Held{json_of(reading.value), reading.stamp});
    });
  }
  for (const FieldChange& change : changes) {
    const auto held = held_->find(change.name);
    if (change.value && held != held_->end() && held->second.json == json_of(*change.value)) {
      return held->second.stamp;
    }
  }
  return std::nullopt;
}

void Retyping::retype(std::string_view field, const Property& property, Datatype datatype) {
  const std::vector<FieldChange> before = read(field, *property.text, property.read_as);
  // Text that gave no reading, such as "nan", left no time to keep.
  std::optional<Stamp> stamp = Stamp{Moment::unknown(message_.arrived()), Origin::retained};
  if (std::ranges::any_of(before, sets_a_value)) {
    stamp = stamp_of(before);
  }
  if (!stamp) {
    return;
  }
  const std::vector<FieldChange> after = read(field, *property.text, datatype);
  change_count_ += before.size() + after.size();
  if (change_count_ > max_changes) {
    throw Rejection(Outcome::too_many_fields);
  }

  std::vector<FieldChange>& changes = changes_[stamp->origin];
  const bool is_overwritten =
      before.size() == 1 && after.size() == 1 && before.front().name == after.front().name;
  if (!before.empty() && !is_overwritten) {
    changes.push_back({.name = field});
  }
  for (const FieldChange& change : after) {
    changes.push_back({change.name, change.value, stamp->measured});
  }
}

}  // namespace edgestate::decode::homie
