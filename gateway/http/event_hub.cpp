#include "gateway/http/event_hub.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "gateway/http/device_json.hpp"

namespace edgestate::http {
namespace {

constexpr std::size_t event_log_bytes = std::size_t{2} << 20;
// A write to a socket costs more than a message does, so events are sent in batches.
constexpr Duration flush_delay{50};
// Expiries have already waited for the tick, which yields a whole batch of them at once.
constexpr Duration expiry_flush_delay{1};
constexpr std::size_t flush_bytes = std::size_t{128} << 10;
constexpr Duration heartbeat_interval = std::chrono::seconds{5};

template <typename WriteMembers>
void append_event(std::string& out, EventType type, const WriteMembers& write_members) {
  out += "event: ";
  out += event_names[static_cast<std::size_t>(type)];
  out += "\ndata: ";
  JsonWriter json(out);
  json.begin_object();
  write_members(json);
  json.end_object();
  out += "\n\n";
}

/// Whether a message that set no field still deserves an event: it may be the first from a device
/// with no readings, or have made `while_online` readings fresh again.
bool is_news_without_fields(const DeviceView& device) {
  bool has_readings = false;
  bool may_have_revived = false;
  device.for_each_reading([&](const Reading& reading) {
    has_readings = true;
    may_have_revived = may_have_revived || (reading.fresh && reading.ttl.is_while_online());
  });
  return !device.facts().placeholder && (!has_readings || may_have_revived);
}

}  // namespace

class EventHub::Client : public BodyStream {
 public:
  Client(std::shared_ptr<EventHub> hub, EventFilter filter)
      : hub_(std::move(hub)), filter_(std::move(filter)), position_(hub_->log_.end()) {
    while (hub_->readers_in_use_.test(reader_)) {
      ++reader_;
    }
    hub_->readers_in_use_.set(reader_);
    hub_->clients_.push_back(this);
  }

  ~Client() override {
    hub_->readers_in_use_[reader_] = false;
    std::erase(hub_->clients_, this);
  }

  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  Next fill(std::string& out) override {
    if (!std::exchange(greeted_, true)) {
      append_event(out, EventType::heartbeat,
                   [&](JsonWriter& json) { json.member("at", hub_->clock_.to_wall(boot_now())); });
    }
    if (std::exchange(behind_, false)) {
      position_ = hub_->log_.end();
      append_event(out, EventType::reset, [](JsonWriter& json) { json.member("cause", "behind"); });
    }
    position_ = hub_->log_.read(reader_, position_, out);
    return position_ == hub_->log_.end() ? Next::wait : Next::more;
  }

  bool wants(EventType type, const DeviceView* device) const {
    if (behind_ ||
        (type < EventType::heartbeat && !filter_.types[static_cast<std::size_t>(type)])) {
      return false;
    }
    return device == nullptr || ((filter_.device.empty() || filter_.device == device->id()) &&
                                 (filter_.group.empty() || filter_.group == device->group()));
  }

  /// Called before the log drops the events before `position`. Notes whether this client loses any.
  void skip_to(EventLog::Position position) {
    behind_ = behind_ || hub_->log_.holds_any(reader_, position_, position);
    position_ = std::max(position_, position);
  }

  std::size_t reader() const { return reader_; }
  EventLog::Position needs_from() const { return behind_ ? hub_->log_.end() : position_; }

 private:
  std::shared_ptr<EventHub> hub_;
  EventFilter filter_;
  EventLog::Position position_;
  std::size_t reader_ = 0;
  bool greeted_ = false;
  /// It has lost events, and nothing is kept for it until it reads again.
  bool behind_ = false;
};

EventHub::EventHub(Loop& loop, Store& store, const ClockState& clock)
    : loop_(loop), store_(store), clock_(clock), log_(event_log_bytes) {
  store_.add_listener(*this);
}

EventHub::~EventHub() {
  store_.remove_listener(*this);
}

std::unique_ptr<BodyStream> EventHub::open(EventFilter filter) {
  if (!std::exchange(beating_, true)) {
    beat_later();
  }
  return std::make_unique<Client>(shared_from_this(), std::move(filter));
}

template <typename WriteMembers>
void EventHub::publish(EventType type, const DeviceView* device,
                       const WriteMembers& write_members) {
  EventLog::Readers readers;
  for (const Client* client : clients_) {
    readers[client->reader()] = client->wants(type, device);
  }
  if (readers.none()) {
    return;
  }
  const std::size_t before = log_.text().size();
  append_event(log_.text(), type, [&](JsonWriter& json) {
    if (device != nullptr) {
      json.member("device", device->id());
    }
    write_members(json);
  });
  log_.commit(readers);
  unflushed_bytes_ += log_.text().size() - before;
  if (log_.is_full()) {
    make_room();
  }
  flush_within(type == EventType::expire ? expiry_flush_delay : flush_delay);
}

void EventHub::make_room() {
  const EventLog::Position kept = log_.halfway();
  for (Client* client : clients_) {
    client->skip_to(kept);
  }
  log_.release_before(kept);
}

void EventHub::flush_within(Duration delay) {
  if (unflushed_bytes_ >= flush_bytes) {
    flush();
  } else if (delay < planned_delay_) {
    planned_delay_ = delay;
    loop_.after(delay, [weak = weak_from_this()] {
      if (const auto self = weak.lock()) {
        self->planned_delay_ = forever;
        self->flush();
      }
    });
  }
}

void EventHub::flush() {
  unflushed_bytes_ = 0;
  EventLog::Position needed = log_.end();
  for (const Client* client : clients_) {
    needed = std::min(needed, client->needs_from());
    if (client->wake) {
      client->wake();
    }
  }
  log_.release_before(needed);
}

void EventHub::beat_later() {
  loop_.after(heartbeat_interval, [weak = weak_from_this()] {
    if (const auto self = weak.lock()) {
      self->publish(EventType::heartbeat, nullptr,
                    [&](JsonWriter& json) { json.member("at", self->clock_.to_wall(boot_now())); });
      self->beat_later();
    }
  });
}

void EventHub::on_update(const DeviceView& device, std::span<const FieldChange> fields) {
  if (fields.empty() && !is_news_without_fields(device)) {
    return;
  }
  publish(EventType::update, &device,
          [&](JsonWriter& json) { update_writer_.write(json, device, fields); });
}

void EventHub::on_expire(const DeviceView& device, std::span<const std::string> fields) {
  publish(EventType::expire, &device, [&](JsonWriter& json) { json.member("fields", fields); });
}

void EventHub::on_unconfirmed(const DeviceView& device, std::span<const std::string> fields) {
  publish(EventType::unconfirmed, &device, [&](JsonWriter& json) {
    json.member("fields", fields);
    json.member("at", clock_.to_wall(device.now()));
  });
}

void EventHub::on_status(const DeviceView& device) {
  publish(EventType::status, &device, [&](JsonWriter& json) {
    json.member("group", device.group());
    write_presence(json, device.presence());
    json.member("at", clock_.to_wall(device.now()));
  });
}

void EventHub::on_remove(const DeviceView& device, Removal cause) {
  if (!device.facts().placeholder) {
    publish(EventType::remove, &device,
            [&](JsonWriter& json) { json.member("cause", name_of(cause)); });
  }
}

void EventHub::on_bridge(std::string_view bridge, bool online, BootTime now) {
  publish(EventType::bridge, nullptr, [&](JsonWriter& json) {
    json.member("bridge", bridge);
    json.member("online", online);
    json.member("at", clock_.to_wall(now));
  });
}

void EventHub::on_broker(bool connected, BootTime now) {
  publish(EventType::broker, nullptr, [&](JsonWriter& json) {
    json.member("connected", connected);
    json.member("at", clock_.to_wall(now));
  });
}

void EventHub::on_reassessed(BootTime /*now*/) {
  publish(EventType::reset, nullptr, [](JsonWriter& json) { json.member("cause", "reassessed"); });
}

}  // namespace edgestate::http
