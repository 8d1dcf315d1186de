#include "gateway/alerts/status_events.hpp"

#include <utility>

#include <fmt/core.h>

#include "gateway/core/json_writer.hpp"

namespace edgestate {

StatusEvents::StatusEvents(Store& store, const ClockState& clock, std::string_view prefix,
                           Publish publish)
    : store_(store),
      clock_(clock),
      topic_(fmt::format("{}/events", prefix)),
      publish_(std::move(publish)) {
  store_.add_listener(*this);
}

StatusEvents::~StatusEvents() {
  store_.remove_listener(*this);
}

void StatusEvents::on_status(const DeviceView& device) {
  const Presence presence = device.presence();
  send(
      "status",
      fmt::format(R"("device":{},"group":{},"status":"{}","reason":{})", json_string(device.id()),
                  json_string(device.group()), name_of(presence.status),
                  presence.reason == Reason::none ? "null" : json_string(name_of(presence.reason))),
      device.now());
}

// Announces the removal of a problem device, which subscribers would otherwise take for a recovery.
void StatusEvents::on_remove(const DeviceView& device, Removal cause) {
  const bool is_gone = cause != Removal::renamed && cause != Removal::retracted;
  if (is_gone && device.problem() && (!device.facts().placeholder || cause == Removal::retired)) {
    send("removed",
         fmt::format(R"("device":{},"cause":"{}")", json_string(device.id()), name_of(cause)),
         device.now());
  }
}

void StatusEvents::on_bridge(std::string_view bridge, bool online, BootTime now) {
  send("bridge", fmt::format(R"("bridge":{},"online":{})", json_string(bridge), online), now);
}

// The start of an outage cannot be published until it is over, so one event tells of both.
void StatusEvents::on_broker(bool connected, BootTime now) {
  if (!connected) {
    broker_lost_ = now;
  } else if (const auto lost = std::exchange(broker_lost_, std::nullopt)) {
    send("broker",
         fmt::format(R"("connected":true,"lost_at":"{}")", format_time(clock_.to_wall(*lost))),
         now);
  }
}

void StatusEvents::on_unconfirmed(const DeviceView& device,
                                  std::span<const std::string> fields) const {
  std::string names;
  for (const std::string& field : fields) {
    names += (names.empty() ? "" : ",") + json_string(field);
  }
  send("unconfirmed", fmt::format(R"("device":{},"fields":[{}])", json_string(device.id()), names),
       device.now());
}

void StatusEvents::send(std::string_view type, std::string_view members, BootTime at) const {
  publish_({topic_, fmt::format(R"({{"type":"{}",{},"at":"{}"}})", type, members,
                                format_time(clock_.to_wall(at)))});
}

}  // namespace edgestate
