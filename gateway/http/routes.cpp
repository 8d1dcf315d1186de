#include "gateway/http/routes.hpp"

#include <fmt/core.h>

#include <array>

#include "gateway/core/text.hpp"
#include "gateway/web/assets.hpp"

namespace edgestate::http {
namespace {

constexpr std::array route_table{
    Route{"GET", "/healthz", get_health},
    Route{"GET", "/metrics", get_metrics},
    Route{"GET", "/api/v1/devices", list_devices},
    Route{"GET", "/api/v1/devices/{id}", get_device},
    Route{"PATCH", "/api/v1/devices/{id}", patch_device},
    Route{"DELETE", "/api/v1/devices/{id}", delete_device},
    Route{"GET", "/api/v1/problems", list_problems},
    Route{"GET", "/api/v1/access", get_access},
    Route{"GET", "/api/v1/groups", list_groups},
    Route{"GET", "/api/v1/alerts", list_alerts},
    Route{"GET", "/api/v1/stats", get_stats},
    Route{"GET", "/api/v1/rejects", list_rejects},
    Route{"POST", "/api/v1/snapshot", post_snapshot},
    Route{"GET", "/api/v1/events", stream_events},
    Route{"GET", "/api/v1/history/{id}", get_history},
    Route{"GET", "/api/v1/outages", list_outages},
    Route{"GET", "/api/v1/uptime", list_uptimes},
    Route{"GET", "/api/v1/registry", list_registry},
    Route{"GET", "/api/v1/registry/{id}", get_registry_entry},
    Route{"PATCH", "/api/v1/registry/{id}", patch_registry_entry},
    Route{"PATCH", "/api/v1/desired/{id}", patch_desired},
    Route{"POST", "/api/v1/leases", take_lease},
    Route{"GET", "/api/v1/leases", list_leases},
    Route{"DELETE", "/api/v1/leases", break_lease},
    Route{"PUT", "/api/v1/leases/{lease}", renew_lease},
    Route{"DELETE", "/api/v1/leases/{lease}", release_lease},
    Route{"GET", "/api/v1/openapi.json", get_openapi},
};

constexpr std::string_view page_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors ";

/// What the route's `{name}` stands for, if the path fits the route.
std::optional<std::string_view> match_path(std::string_view pattern, std::string_view path) {
  const std::size_t fixed = pattern.find('{');
  if (fixed == std::string_view::npos) {
    return pattern == path ? std::optional<std::string_view>("") : std::nullopt;
  }
  if (path.size() > fixed && path.starts_with(pattern.substr(0, fixed))) {
    return path.substr(fixed);
  }
  return std::nullopt;
}

std::optional<Response> page_file(std::string_view path, const HttpOptions& options) {
  for (const Asset& asset : web_assets()) {
    if (asset.path == (path == "/" ? "/index.html" : path)) {
      return Response{.content_type = asset.content_type,
                      .body = std::string(asset.body),
                      .headers = {{"Content-Security-Policy",
                                   std::string(page_policy) + options.frame_ancestors},
                                  {"Referrer-Policy", "same-origin"}}};
    }
  }
  return std::nullopt;
}

Response wrong_method(const Request& request, const std::string& allowed) {
  Response response = problem(405, fmt::format("{} takes {}, not {}", printable(request.path),
                                               allowed, printable(request.method)));
  response.headers.emplace_back("Allow", allowed);
  return response;
}

}  // namespace

std::span<const Route> routes() {
  return route_table;
}

Response object_response(const std::function<void(JsonWriter&)>& write) {
  Response response;
  JsonWriter json(response.body);
  json.begin_object();
  write(json);
  json.end_object();
  return response;
}

void dispatch(Call call) {
  const Request& request = call.request;
  std::string allowed;
  for (const Route& route : routes()) {
    const auto id = match_path(route.path, request.path);
    if (id && route.method == request.method) {
      call.id = *id;
      route.serve(call);
      return;
    }
    if (id) {
      allowed += allowed.empty() ? "" : ", ";
      allowed += route.method;
    }
  }
  if (!allowed.empty()) {
    call.reply->send(wrong_method(request, allowed));
  } else if (auto file = page_file(request.path, call.options)) {
    call.reply->send(request.method == "GET" ? std::move(*file) : wrong_method(request, "GET"));
  } else {
    throw Problem(404, fmt::format("there is nothing at {}; /api/v1/openapi.json lists the routes",
                                   printable(request.path)));
  }
}

}  // namespace edgestate::http
