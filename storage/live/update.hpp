#pragma once

// `Update` spells out each effect of a message. `Observation` only says what kind of message it is,
// and is the one to use in new code.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "storage/live/evidence.hpp"

namespace edgestate {

enum class Availability : std::uint8_t {
  unchanged,
  online,
  offline,
  /// As `offline`, with the reason `bridge` and no event of its own.
  offline_with_bridge,
};

/// What an update says about when its device was last heard from.
enum class Hearing : std::uint8_t {
  /// Live: on arrival. Replayed: at the latest payload time, if there is one. Announcing that a
  /// device is offline is never hearing from it.
  direct,
  /// At `Update::heard_at`, which a bridge reported.
  reported,
  /// As `direct`, but only for a device that has never been heard from.
  first_only,
  none,
};

/// One message's effect on one device. It applies whole or not at all, and owns none of its text.
///
/// An id becomes a device with its first reading, or through `creates`. Until then its availability
/// and notes are remembered in a placeholder, which costs memory like a device but is not listed.
struct Update {
  std::string_view device;
  /// Applied in order.
  std::span<const FieldChange> fields;
  std::span<const NoteChange> notes;

  /// A retained message, delivered on subscribing.
  bool replayed = false;
  /// Removes the device with all that is remembered of it. The other members are not read.
  bool removes = false;
  bool creates = false;

  Availability availability = Availability::unchanged;
  /// Whether a live reading shows that the device is no longer offline.
  bool reading_ends_offline = true;
  Hearing hearing = Hearing::direct;
  Moment heard_at;

  /// The id of the device or placeholder that this device sits behind; empty for none. The device
  /// is offline while that one is.
  std::optional<std::string_view> bridge;
  /// Report a change of availability as a bridge's, even if no device names this one as its bridge.
  bool is_bridge = false;

  /// A held device is never evicted, and never deleted for being silent.
  std::optional<bool> hold;
  /// Rewrites readings under this stamp, skipping the checks on age and replay. A change's own time
  /// beats the stamp's.
  std::optional<Stamp> restamp;
};

}  // namespace edgestate
