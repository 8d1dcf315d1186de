#include <fmt/core.h>

#include <algorithm>

#include "gateway/core/text.hpp"
#include "gateway/http/routes.hpp"

namespace edgestate::http {
namespace {

EventFilter parse_event_filter(const Request& request) {
  EventFilter filter{.group = std::string(request.parameter("group").value_or("")),
                     .device = std::string(request.parameter("device").value_or(""))};
  for (const std::string_view name : split_list(request.parameter("types").value_or(""))) {
    const auto* found = std::ranges::find(event_names, lower_case(name));
    if (found == event_names.end()) {
      throw Problem(400, fmt::format("types must be among update, expire, status, remove, bridge, "
                                     "broker and unconfirmed, not \"{}\"",
                                     printable(name)));
    }
    filter.types.set(found - event_names.begin());
  }
  if (filter.types.none()) {
    filter.types.set();
  }
  return filter;
}

}  // namespace

void stream_events(const Call& call) {
  EventFilter filter = parse_event_filter(call.request);
  std::shared_ptr<EventHub> hub = call.event_hub.lock();
  if (!hub) {
    hub = std::make_shared<EventHub>(call.services.loop, call.services.store, call.services.clock);
    call.event_hub = hub;
  }
  call.reply->send({.content_type = "text/event-stream",
                    // Otherwise nginx holds events back until its buffer is full.
                    .headers = {{"X-Accel-Buffering", "no"}},
                    .stream = hub->open(std::move(filter))});
}

}  // namespace edgestate::http
