#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "storage/live/description.hpp"
#include "storage/live/settings.hpp"
#include "storage/live/update.hpp"

namespace edgestate {

namespace live {
struct State;
}

enum class Status : std::uint8_t { online, silent, offline, missing };
enum class Reason : std::uint8_t { none, timeout, broker, unheard, announced, bridge };

std::string_view name_of(Status status);
std::string_view name_of(Reason reason);
std::string_view name_of(Origin origin);

struct Presence {
  Status status = Status::missing;
  Reason reason = Reason::none;

  friend bool operator==(const Presence&, const Presence&) = default;
};

/// Whether a message has marked the device offline: in its own right, or along with its bridge.
enum class OfflineMark : std::uint8_t { none, announced, with_bridge };

/// What a snapshot keeps of a device, besides its id, readings and durable notes.
struct DeviceFacts {
  bool placeholder = false;
  bool held = false;
  OfflineMark offline = OfflineMark::none;
  std::string_view bridge;
  std::optional<Moment> last_heard;
  /// When it stopped being online. A restore needs this only for rows that have no `since`, and
  /// takes the present time if it is absent too.
  std::optional<BootTime> idle_since;

  /// For a device that has never been heard: when the store learnt of it.
  std::optional<Moment> first_known;
  /// Its bridge called it online at `first_known`, which started its timeout.
  bool presumed_online = false;
  bool asleep = false;
  Traits traits;
  /// Its status and when that began. Silence that an outage explains is not recorded here.
  Status status = Status::online;
  std::optional<Moment> since;
  /// The status last reported to listeners, and whether the device counted as a problem apart from
  /// any mute or bridge outage.
  Status announced = Status::online;
  bool at_fault = false;
  /// What has been learned of the gaps between its reports; see docs/snapshots.md.
  std::array<std::uint16_t, 4> rhythm{};
};

/// What a snapshot keeps of a reading, besides its name, value and time.
struct ReadingFacts {
  /// A hash of the value that the broker last replayed for it; 0 if it replayed none.
  std::uint32_t last_replay = 0;
  CompactTtl default_ttl;
  /// It turned stale before its TTL ran out, and stays so until a new value comes.
  bool ended = false;
  bool unavailable = false;
};

struct SavedDevice {
  std::string_view id;
  DeviceFacts facts;
  /// Each with a value. One with no time gets an unknown age, from now.
  std::span<const FieldChange> readings;
  std::span<const NoteChange> notes;
  /// As for `Store::mark_saved`.
  std::uint32_t saved_in = 0;
  /// Empty, or one for each reading.
  std::span<const ReadingFacts> reading_facts;
};

struct Reading {
  std::string_view name;
  Value value;
  Stamp stamp;
  Ttl ttl;
  bool fresh = false;
  /// When a fresh reading turns stale if nothing more is heard. None if no timer runs for it.
  std::optional<BootTime> fresh_until;
  ReadingFacts facts;
};

struct Note {
  std::string_view key;
  std::string_view bytes;
  bool durable = false;
};

/// A device as it stands at one instant. Status and freshness are worked out from that instant, so
/// they are right however far behind expiry is.
///
/// A view, and text taken from it, is valid until the store next changes. Text in a `Reading` or a
/// `Note` is valid only during the visit.
class DeviceView {
 public:
  std::string_view id() const { return id_; }
  std::string_view group() const;
  Presence presence() const;
  /// The status last reported to listeners. It lags `presence()` while a broker or bridge outage
  /// explains the change.
  Status announced_status() const;
  /// Whether the device counts as a problem; docs/concepts.md has the rule.
  bool problem() const;
  /// When its status began. Of unknown age if a retained message brought that status.
  Moment since() const;
  /// When its mute ends, which may be `muted_forever`. None if it is not muted now.
  std::optional<BootTime> muted_until() const;
  /// How long the device may go unheard before it turns silent.
  Ttl ttl() const;
  /// Whether that timeout is `auto`, and still has its starting value.
  bool is_learning() const;
  /// Its usual time between reports, once that is known.
  std::optional<Duration> interval() const;
  /// The device's name, model and units. The user's override wins, then its own source, then
  /// discovery, then its preset.
  Description description() const;
  /// The same, without the units, which take longer to work out.
  DeviceInfo info() const;
  DeviceFacts facts() const;
  BootTime now() const { return now_; }

  /// In the order in which the fields first appeared.
  void for_each_reading(const std::function<void(const Reading&)>& visit) const;
  /// The same, until `visit` returns false.
  void scan_readings(const std::function<bool(const Reading&)>& visit) const;
  void for_each_note(const std::function<void(const Note&)>& visit) const;
  std::optional<std::string> note(std::string_view key) const;

  /// Whether it has changed since `Store::mark_saved`.
  bool dirty() const;
  /// The number last given to `Store::mark_saved`; 0 if there was none.
  std::uint32_t saved_in() const;

 private:
  friend class Store;
  friend struct live::State;

  DeviceView(const live::State& state, std::uint32_t record, std::string_view id, BootTime now)
      : state_(&state), record_(record), id_(id), now_(now) {}

  const live::State* state_;
  std::uint32_t record_;
  std::string_view id_;
  BootTime now_;
};

enum class Removal : std::uint8_t {
  deleted,
  expired,
  evicted,
  /// The device still exists, under a new id.
  renamed,
  retired,
  /// It turned out not to be a device.
  retracted,
};

std::string_view name_of(Removal removal);

/// The store's stream of changes. A listener may read the store during a call, but not change it.
class ChangeListener {
 public:
  virtual ~ChangeListener() = default;

  /// An id has become a device, other than by a restore or a rename. `on_update` follows.
  virtual void on_add(const DeviceView& /*device*/) {}
  /// After an update that changed a device. `fields` holds the changes that took effect, with the
  /// times they got, and one without a value for each field deleted. It may be empty.
  virtual void on_update(const DeviceView& /*device*/, std::span<const FieldChange> /*fields*/) {}
  /// Readings that have passed their TTL, or that a message has made stale.
  virtual void on_expire(const DeviceView& /*device*/, std::span<const std::string> /*fields*/) {}
  /// A known device has a new status. Not called for what a bridge or broker outage explains.
  virtual void on_status(const DeviceView& /*device*/) {}
  /// A device has become a problem, or has stopped being one. Not called when it is removed.
  virtual void on_problem(const DeviceView& /*device*/) {}
  /// A device has a new id. `on_remove` follows for the old one.
  virtual void on_rename(std::string_view /*from*/, const DeviceView& /*device*/) {}
  /// The store itself has changed this id's override: it moved with a rename, or a live reading
  /// ended a retirement.
  virtual void on_override(std::string_view /*id*/) {}
  /// The first change to a device or a placeholder since `Store::mark_saved`.
  virtual void on_dirty(std::string_view /*id*/) {}
  /// Just before a device or a placeholder goes.
  virtual void on_remove(const DeviceView& /*device*/, Removal /*cause*/) {}
  virtual void on_bridge(std::string_view /*bridge*/, bool /*online*/, BootTime /*now*/) {}
  virtual void on_broker(bool /*connected*/, BootTime /*now*/) {}
  /// New settings or a synchronised clock have reached every device: any may look different now.
  virtual void on_reassessed(BootTime /*now*/) {}
};

}  // namespace edgestate
