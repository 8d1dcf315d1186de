#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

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

struct Reading {
  std::string_view name;
  Value value;
  Stamp stamp;
  Ttl ttl;
  bool fresh = false;
  /// When a fresh reading turns stale if nothing more is heard. None if no timer runs for it.
  std::optional<BootTime> fresh_until;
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
  /// The status as listeners know it, which lags while an outage explains a change.
  Status announced_status() const;
  /// The TTL of the device's status.
  Ttl ttl() const;
  DeviceFacts facts() const;
  BootTime now() const { return now_; }

  /// In the order in which the fields first appeared.
  void for_each_reading(const std::function<void(const Reading&)>& visit) const;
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

enum class Removal : std::uint8_t { deleted, expired, evicted };

std::string_view name_of(Removal removal);

/// The store's stream of changes. A listener may read the store during a call, but not change it.
class ChangeListener {
 public:
  virtual ~ChangeListener() = default;

  /// After an update that changed a device. `fields` holds the changes that took effect, with the
  /// times they got, and one without a value for each field deleted. It may be empty.
  virtual void on_update(const DeviceView& /*device*/, std::span<const FieldChange> /*fields*/) {}
  /// Readings that have passed their TTL.
  virtual void on_expire(const DeviceView& /*device*/, std::span<const std::string> /*fields*/) {}
  /// A known device has a new status. Not called for what a bridge or broker outage explains.
  virtual void on_status(const DeviceView& /*device*/) {}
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
