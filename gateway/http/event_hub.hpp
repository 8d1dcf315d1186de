#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/core/loop.hpp"
#include "gateway/http/event_log.hpp"
#include "gateway/http/exchange.hpp"
#include "gateway/http/update_writer.hpp"
#include "storage/clock/system_clock.hpp"
#include "storage/live/store.hpp"

namespace edgestate::http {

/// Every client gets `heartbeat` and `reset`, whatever its filter. They must stay last.
enum class EventType : std::uint8_t {
  update,
  expire,
  status,
  remove,
  bridge,
  broker,
  unconfirmed,
  heartbeat,
  reset,
};

inline constexpr std::array<std::string_view, 9> event_names{"update",      "expire",    "status",
                                                             "remove",      "bridge",    "broker",
                                                             "unconfirmed", "heartbeat", "reset"};

struct EventFilter {
  /// By `EventType`.
  std::bitset<event_names.size()> types;
  /// Empty for any. They do not narrow events that name no device.
  std::string group;
  std::string device;
};

/// Turns the store's changes into server-sent events. It listens for as long as it lives, and its
/// streams keep it alive, so with no clients there is none and it costs nothing.
class EventHub : public ChangeListener, public std::enable_shared_from_this<EventHub> {
 public:
  EventHub(Loop& loop, Store& store, const ClockState& clock);
  ~EventHub() override;
  EventHub(const EventHub&) = delete;
  EventHub& operator=(const EventHub&) = delete;

  /// A stream of what happens from now on. At most `max_connections` may be open.
  std::unique_ptr<BodyStream> open(EventFilter filter);

  void on_update(const DeviceView& device, std::span<const FieldChange> fields) override;
  void on_expire(const DeviceView& device, std::span<const std::string> fields) override;
  void on_status(const DeviceView& device) override;
  void on_remove(const DeviceView& device, Removal cause) override;
  void on_bridge(std::string_view bridge, bool online, BootTime now) override;
  void on_broker(bool connected, BootTime now) override;
  void on_reassessed(BootTime now) override;

  void on_unconfirmed(const DeviceView& device, std::span<const std::string> fields);

 private:
  class Client;

  template <typename WriteMembers>
  void publish(EventType type, const DeviceView* device, const WriteMembers& write_members);
  void make_room();
  void flush_within(Duration delay);
  void flush();
  void beat_later();

  Loop& loop_;
  Store& store_;
  const ClockState& clock_;
  EventLog log_;
  UpdateWriter update_writer_;
  std::vector<Client*> clients_;
  EventLog::Readers readers_in_use_;
  std::size_t unflushed_bytes_ = 0;
  /// The delay of the flush that is planned; `forever` if there is none.
  Duration planned_delay_ = forever;
  bool beating_ = false;
};

}  // namespace edgestate::http
