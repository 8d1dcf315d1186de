#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "storage/live/device_view.hpp"
#include "storage/live/presence/rhythm.hpp"
#include "storage/live/records/text_table.hpp"

namespace edgestate::live {

/// Milliseconds in 48 bits: 4,000 years either way.
class PackedTime {
 public:
  PackedTime() = default;
  explicit PackedTime(Duration time)
      : parts_{static_cast<std::uint16_t>(time.count()),
               static_cast<std::uint16_t>(time.count() >> 16),
               static_cast<std::uint16_t>(time.count() >> 32)} {}
  explicit PackedTime(BootTime time) : PackedTime(time.time_since_epoch()) {}

  Duration duration() const {
    const std::int64_t high = static_cast<std::int16_t>(parts_[2]);
    return Duration{high << 32 | std::int64_t{parts_[1]} << 16 | parts_[0]};
  }
  BootTime boot_time() const { return BootTime{duration()}; }

 private:
  std::array<std::uint16_t, 3> parts_{};
};

/// What happened at a device's last contact.
enum class Contact : std::uint8_t {
  /// The store learnt that it exists, and has never heard it.
  first_known,
  /// Its bridge called it online, but the store has never heard it.
  presumed,
  heard,
};

/// How a device was shown to be online on the present broker connection. What came before an outage
/// does not count, because its last will may have been missed.
enum class SeenOnline : std::uint8_t { no, replayed, live };

/// The evidence that the store has about one device, and the status last concluded from it.
struct PresenceRecord {
  Moment contact_at() const { return {contact_kind, contact_time.duration()}; }
  std::optional<Moment> last_heard() const {
    return contact == Contact::heard ? std::optional(contact_at()) : std::nullopt;
  }
  void set_contact(Contact what, Moment at) {
    contact = what;
    contact_kind = at.kind();
    contact_time = PackedTime{at.since_epoch()};
  }

  Moment since() const { return {since_kind, since_time.duration()}; }
  void set_since(Status status, Moment at) {
    since_status = status;
    since_kind = at.kind();
    since_time = PackedTime{at.since_epoch()};
  }

  Traits traits() const { return {CompactTtl::from_code(ttl_code), listed, pinged, may_be_quiet}; }
  void set_traits(const Traits& traits) {
    ttl_code = traits.ttl.code() & CompactTtl::mask;
    listed = traits.listed;
    pinged = traits.pinged;
    may_be_quiet = traits.may_be_quiet;
  }

  /// The name of its bridge, made by `bridge_name`.
  TextId bridge = no_text;

  // Its `Traits`.
  std::uint32_t ttl_code : 26 = 0;
  bool listed : 1 = false;
  bool pinged : 1 = false;
  bool may_be_quiet : 1 = false;

  // What the user says.
  bool expected : 1 = false;
  bool has_override : 1 = false;
  bool held : 1 = false;

  // The evidence.
  Contact contact : 2 = Contact::first_known;
  Moment::Kind contact_kind : 2 = Moment::Kind::unknown;
  OfflineMark offline : 2 = OfflineMark::none;
  SeenOnline seen_online : 2 = SeenOnline::no;

  bool asleep : 1 = false;
  /// Messages may have been missed since it was last heard.
  bool had_gap : 1 = false;
  /// The device has a `LaggingClock` note.
  bool clock_behind : 1 = false;
  bool placeholder : 1 = true;

  // What `conclude` last worked out, and the mark for the next snapshot.
  bool dirty : 1 = false;
  /// The `problem` flag as last counted in its group and reported to listeners.
  bool problem : 1 = false;
  /// The last result of `Assessment::at_fault`, kept so that an outage does not clear an alarm.
  bool at_fault : 1 = false;
  bool : 1;
  /// The status that its group counts it under, and the one that listeners were last told.
  Status counted : 2 = Status::silent;
  Status announced : 2 = Status::silent;
  /// The status that began at `since`.
  Status since_status : 2 = Status::silent;
  Moment::Kind since_kind : 2 = Moment::Kind::unknown;

  PackedTime contact_time;
  PackedTime since_time;
  /// The `Conditions::connection` when the record was last edited. If that has changed since, the
  /// next edit applies the broker outage to it.
  std::uint16_t connection = 0;
  Rhythm rhythm;
};

/// The evidence about one reading, besides its value and time.
class ReadingState {
 public:
  enum Flag : std::uint8_t {
    /// Messages may have been missed since it was last reported.
    after_gap = 1,
    /// Its record holds a hash of the value last replayed.
    was_replayed = 2,
    /// See `ReadingFacts`.
    ended = 4,
    unavailable = 8,
  };

  ReadingState() = default;
  explicit ReadingState(std::uint32_t bits) : bits_(bits) {}

  std::uint32_t bits() const { return bits_; }
  bool has(Flag flag) const { return (bits_ & flag) != 0; }
  void set(Flag flag, bool on = true) { bits_ = on ? bits_ | flag : bits_ & ~std::uint32_t{flag}; }
  CompactTtl default_ttl() const { return CompactTtl::from_code(bits_ >> 4); }
  /// Resets the state for a new value: clears `after_gap` and `ended`, and sets the default TTL.
  void renew(CompactTtl ttl) { bits_ = (bits_ & (was_replayed | unavailable)) | ttl.code() << 4; }

  friend bool operator==(const ReadingState&, const ReadingState&) = default;

 private:
  std::uint32_t bits_ = 0;
};

}  // namespace edgestate::live
