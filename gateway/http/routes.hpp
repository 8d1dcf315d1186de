#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "gateway/core/json_writer.hpp"
#include "gateway/http/event_hub.hpp"
#include "gateway/http/exchange.hpp"
#include "gateway/http/http_options.hpp"
#include "gateway/http/services.hpp"
#include "gateway/http/snapshot_waiters.hpp"

namespace edgestate::http {

/// One request, and all that a route may use to answer it.
struct Call {
  const Request& request;
  /// What the `{name}` at the end of the route's path stood for.
  std::string_view id;
  /// Keep a copy to answer later.
  const Reply& reply;
  BootTime now;
  const HttpOptions& options;
  const Services& services;
  SnapshotWaiters& snapshot_waiters;
  /// Empty while no client takes events.
  std::weak_ptr<EventHub>& event_hub;
};

struct Route {
  std::string_view method;
  /// As in openapi.json. A `{name}` at the end takes the rest of the path, slashes too.
  std::string_view path;
  /// Answers through `Call::reply`, now or later, or throws `Problem`.
  void (*serve)(const Call&);
};

std::span<const Route> routes();

/// Serves the call by its route or with one of the page's files, or answers 404 or 405.
void dispatch(Call call);

/// A 200 with the JSON object whose members `write` writes.
Response object_response(const std::function<void(JsonWriter&)>& write);

/// The device that the path names. Throws a 404.
DeviceView named_device(const Call& call);

/// Calls `serve`, and throws a `control::Refusal` on as a `Problem`.
void with_refusals_as_problems(const std::function<void()>& serve);

/// Throws a 423 or 409 if deleting the device would take desired values from a lease's holder.
void check_lease_allows_deletion(const Call& call);

void get_health(const Call& call);
void list_devices(const Call& call);
void get_device(const Call& call);
void patch_device(const Call& call);
void delete_device(const Call& call);
void list_problems(const Call& call);
void get_access(const Call& call);
void list_groups(const Call& call);
void get_stats(const Call& call);
void list_rejects(const Call& call);
void post_snapshot(const Call& call);
void stream_events(const Call& call);
void get_history(const Call& call);
void list_outages(const Call& call);
void list_uptimes(const Call& call);
void list_registry(const Call& call);
void get_registry_entry(const Call& call);
void patch_registry_entry(const Call& call);
void patch_desired(const Call& call);
void take_lease(const Call& call);
void list_leases(const Call& call);
void break_lease(const Call& call);
void renew_lease(const Call& call);
void release_lease(const Call& call);
void list_alerts(const Call& call);
void get_metrics(const Call& call);
void get_openapi(const Call& call);

}  // namespace edgestate::http
