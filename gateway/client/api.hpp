#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "gateway/client/failure.hpp"
#include "gateway/client/http_client.hpp"

namespace edgestate::client {

/// For an answer that is not a success, with the gateway's own words for the cause.
Failure failure_of(const HttpClient& gateway, const HttpResponse& response);

/// Sends the request, and throws `failure_of` any answer but a success.
HttpResponse call(const HttpClient& gateway, const HttpRequest& request,
                  const HttpClient::BodySink& sink = {});

std::string device_path(std::string_view id);

/// Adds `name=value` to a path's query, unless the value is empty.
void add_parameter(std::string& path, std::string_view name, std::string_view value);

/// Runs a command and returns the process's exit code. A failure is one line on standard error.
int run_command(const std::function<void()>& command);

}  // namespace edgestate::client
