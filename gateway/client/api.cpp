#include "gateway/client/api.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include "gateway/client/failure.hpp"
#include "gateway/core/text.hpp"

namespace edgestate::client {

Failure failure_of(const HttpClient& gateway, const HttpResponse& response) {
  simdjson::dom::parser parser;
  std::string_view detail;
  const bool from_gateway = response.content_type.starts_with("application/problem+json") &&
                            parser.parse(response.body)["detail"].get(detail) == simdjson::SUCCESS;
  if (response.status == 401) {
    return {Exit::refused,
            "the gateway wants its token: give the right one with --token or "
            "EDGESTATE_TOKEN"};
  }
  if (!from_gateway) {
    const bool forbidden = response.status == 403;
    return {forbidden ? Exit::refused : Exit::unreachable,
            fmt::format("{} at {}: another server answered with HTTP {}",
                        forbidden ? "access is denied" : "no gateway answers", gateway.url(),
                        response.status)};
  }
  return {response.status == 404 ? Exit::not_found : Exit::refused, printable(detail, 2048)};
}

HttpResponse call(const HttpClient& gateway, const HttpRequest& request,
                  const HttpClient::BodySink& sink) {
  HttpResponse response = gateway.send(request, sink);
  if (!response.ok()) {
    throw failure_of(gateway, response);
  }
  return response;
}

std::string device_path(std::string_view id) {
  if (id.empty()) {
    throw Failure(Exit::usage, "the device's id is empty");
  }
  return "/api/v1/devices/" + percent_encode(id);
}

void add_parameter(std::string& path, std::string_view name, std::string_view value) {
  if (!value.empty()) {
    const char separator = path.find('?') == std::string::npos ? '?' : '&';
    path += fmt::format("{}{}={}", separator, name, percent_encode(value));
  }
}

int run_command(const std::function<void()>& command) {
  try {
    command();
    return static_cast<int>(Exit::done);
  } catch (const Failure& failure) {
    fmt::print(stderr, "edgestate: {}\n", failure.what());
    return static_cast<int>(failure.code());
  } catch (const simdjson::simdjson_error&) {
    fmt::print(stderr, "edgestate: the answer is not a gateway's; check --url\n");
    return static_cast<int>(Exit::unreachable);
  }
}

}  // namespace edgestate::client
