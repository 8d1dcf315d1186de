#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "storage/live/settings.hpp"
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
  /// The TTL that the source suggests for this value. A TTL that the user set takes precedence.
  CompactTtl default_ttl;
};

/// Changes the freshness of a stored reading, and of those nested under it ("name.*"), without
/// giving a value.
struct FieldMark {
  enum class Kind : std::uint8_t {
    /// A value was due, but none came. A `while_online` reading is stale until the next.
    no_reading,
    /// The sensor has failed, so the reading is stale until the next, whatever its TTL.
    failed,
    /// The reading is stale, whatever values come, until it is `available` again.
    unavailable,
    available,
  };

  std::string_view name;
  Kind kind = Kind::no_reading;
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

/// What kind of message the store is shown. docs/concepts.md has what each one proves.
enum class Evidence : std::uint8_t {
  /// Readings from the device itself. A live one is a sign of life, and ends `offline`.
  report,
  /// Readings that something else passes on. A live one is a sign of life, but `offline` stays.
  relayed_report,
  /// All the readings that the device has, as in a Sparkplug birth. It says `online` too. A live
  /// one applies whatever its times, and deletes the readings that it neither carries nor marks.
  full_report,
  /// Readings from a bridge's cache, which may be older than those held. No sign of life.
  cached_copy,
  /// Readings that a bridge assumes, as after a command to a group. No sign of life.
  guess,
  /// Stored readings that were decoded again. They keep the times given, and are no sign of life.
  correction,

  /// The device says that it is online. Readings that come with this are a report.
  online,
  /// A bridge says so, and may repeat itself. Only the first time, and a live change from
  /// `offline`, start the device's timeout.
  relayed_online,
  /// The device has gone to sleep. No last will would report its death, so an `auto` timeout
  /// replaces `while_online`.
  asleep,
  offline,
  /// As `offline`, with the reason `bridge` and no event of its own.
  offline_with_bridge,
  /// Cancels earlier `online` and `offline` announcements, which turned out to be meaningless.
  availability_void,

  /// It was heard at `Observation::heard_at`, but no reading came.
  sign_of_life,
  /// Its bridge, or discovery, says that it exists. No sign of life.
  listing,
  /// Some of its messages may have been missed.
  gap,
  /// It is gone, with all that is remembered of it.
  removal,
  /// As `removal`, for an id that never was a device. It raises no alarm.
  retraction,
  /// Only notes, marks, traits and deletions.
  none,
};

/// What a device's source knows of its habits.
struct Traits {
  /// Replaces the preset's TTL for this device. A TTL that the user set takes precedence.
  CompactTtl ttl;
  /// A bridge or discovery lists it, so it is not forgotten when it dies.
  bool listed = false;
  /// Its bridge pings it, so it is online until the bridge says otherwise.
  bool pinged = false;
  /// Nothing says that it should report, so its silence is no problem.
  bool may_be_quiet = false;

  friend bool operator==(const Traits&, const Traits&) = default;
};

/// One message's evidence about one device. It applies whole or not at all, and owns none of its
/// text.
///
/// An id becomes a device with its first reading, a listing, or `creates`. Until then what is known
/// of it is kept in a placeholder, which costs memory like a device but is not listed.
struct Observation {
  std::string_view device;
  Evidence evidence = Evidence::report;
  /// A retained message, delivered on subscribing.
  bool replayed = false;

  /// Applied in order, and then the marks.
  std::span<const FieldChange> fields;
  std::span<const FieldMark> marks;
  std::span<const NoteChange> notes;
  /// When a bridge says that it heard the device. None means on arrival.
  std::optional<Moment> heard_at;
  /// For a correction: how its readings first reached the store.
  Origin origin = Origin::live;
  bool creates = false;

  // An optional member below that is not set leaves the device's stored value unchanged.
  std::optional<Traits> traits;
  /// The id of the device or placeholder that it sits behind; empty for none. It is offline while
  /// that one is.
  std::optional<std::string_view> bridge;
  /// Report a change of availability as a bridge's, even if no device names this one as its bridge.
  bool is_bridge = false;
  /// A held device is never evicted, and never deleted for being silent.
  std::optional<bool> hold;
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
  device_too_large,
};

/// The cause of a refusal, as a phrase for people.
std::string_view describe(Outcome outcome);

/// What the store made of an observation.
struct Receipt {
  Outcome outcome = Outcome::applied;
  /// Live readings that were dropped because their payload time was too old.
  std::uint32_t late_readings = 0;
};

}  // namespace edgestate
