#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "storage/live/time.hpp"
#include "storage/live/value.hpp"

namespace edgestate {

enum class Origin : std::uint8_t { live, retained, restored };

/// When a reading was measured, and how it reached the store.
struct Stamp {
  Moment measured;
  Origin origin = Origin::live;

  friend bool operator==(const Stamp&, const Stamp&) = default;
};

struct FieldChange {
  std::string_view name;
  /// None deletes the field, and every field whose name starts with this one and a dot.
  std::optional<Value> value;
  /// The payload's own time. None means arrival, or no age at all in a replay.
  std::optional<Moment> measured;
};

/// A note is private bytes kept with a device: a decoder's alias table, desired state. It counts
/// against the cap and goes when the device goes.
struct NoteChange {
  std::string_view key;
  /// None deletes the note.
  std::optional<std::string_view> bytes;
  /// Whether snapshots keep it. A durable note must be valid UTF-8.
  bool durable = false;
};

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

enum class Outcome : std::uint8_t {
  /// Also when there was nothing to change.
  applied,
  bad_id,
  name_too_long,
  value_too_large,
  too_many_fields,
  store_full,
  group_full,
};

/// The cause of a refusal, as a phrase for people.
std::string_view describe(Outcome outcome);

/// Where a device's own availability stands.
enum class OfflineMark : std::uint8_t { none, announced, with_bridge };

/// What a snapshot keeps of a device, besides its id, readings and durable notes.
struct DeviceFacts {
  bool placeholder = false;
  bool held = false;
  OfflineMark offline = OfflineMark::none;
  std::string_view bridge;
  std::optional<Moment> last_heard;
  /// When it went offline, or since when there has been no word of it. None restores as now.
  std::optional<BootTime> idle_since;
};

struct SavedDevice {
  std::string_view id;
  DeviceFacts facts;
  /// Each with a value. One with no time gets an unknown age, from now.
  std::span<const FieldChange> readings;
  std::span<const NoteChange> notes;
  /// As for `Store::mark_saved`.
  std::uint32_t saved_in = 0;
};

}  // namespace edgestate
