#pragma once

#include <optional>
#include <string>
#include <vector>

#include "storage/live/engine/edit.hpp"

namespace edgestate::live {

/// Checks the lengths of names and values.
Outcome check_sizes(std::span<const FieldChange> fields, std::span<const NoteChange> notes);
bool is_within_limits(const Draft& draft);
/// False for NaN and the infinities, which JSON cannot hold.
bool is_finite(const Value& value);

struct Merged {
  /// Whether anything changed that a snapshot keeps.
  bool changed = false;
  /// Whether a replay confirmed a stored reading, which may make it fresh again.
  bool revived = false;
  /// The readings that were fresh, and that the message made stale.
  std::vector<std::string> ended;

  /// How many values the message carried, and how many of them were live but too old to apply.
  std::uint32_t carried = 0;
  std::uint32_t late = 0;
  /// The latest payload time among those carried, and among the late ones.
  std::optional<Moment> latest;
  std::optional<Moment> latest_late;
  /// Whether the payload times were set aside, as the device's clock has gone back.
  bool dated_by_arrival = false;
};

/// Puts an observation's fields and marks in the edit's draft, by the rules on late, replayed and
/// cached readings. Stops early if the device is far past the limit on fields.
Merged merge_readings(Edit& edit, const Observation& observation, const Proof& proof,
                      BootTime arrived, BootTime now);

/// Returns whether a durable note changed.
bool merge_notes(Draft& draft, std::span<const NoteChange> notes);

}  // namespace edgestate::live
