#pragma once

#include <optional>
#include <string>

#include "gateway/http/exchange.hpp"
#include "gateway/http/http_options.hpp"

namespace edgestate::http {

/// Why these options must not be served, with the fix: they would open the API to the network.
std::optional<std::string> check_exposure(const HttpOptions& options);

/// The 401 or 403 that the request gets, if it may not go on.
std::optional<Response> refuse_access(const HttpOptions& options, const Request& request);

}  // namespace edgestate::http
