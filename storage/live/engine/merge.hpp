#pragma once

#include <optional>

#include "storage/live/engine/edit.hpp"

namespace edgestate::live {

/// Checks the lengths of an update's names and values.
Outcome check_sizes(std::span<const FieldChange> fields, std::span<const NoteChange> notes);

struct Merged {
  bool changed = false;
  /// Whether the update carried a value, even one too late to apply.
  bool carried_reading = false;
  /// The latest payload time of such a value.
  std::optional<Moment> latest;
};

/// Puts an update's fields in the edit's draft, by the rules on late and replayed readings. Stops
/// early if the device is far past the limit on fields.
Merged merge_fields(const State& state, Edit& edit, const Update& update, BootTime arrived);

/// Whether `moment` counts as older than `other`. One of unknown age is older than any with a time.
bool is_earlier(const Conditions& conditions, Moment moment, Moment other);

}  // namespace edgestate::live
