#pragma once

#include <string>

#include "gateway/http/http_options.hpp"
#include "gateway/settings/document.hpp"
#include "gateway/settings/overrides.hpp"

namespace edgestate {

PartKeys http_keys();

/// Reads `[http]`. Throws `ConfigError`.
HttpOptions read_http(const Entry& top, const Overrides& overrides);

/// Adds the keys that differ and take effect only at a restart.
void compare_http(const HttpOptions& running, const HttpOptions& wanted, ChangedKeys& changed);

bool listens_on_loopback(const HttpOptions& options);

/// "127.0.0.1:8470" or "[::1]:8470".
std::string listen_text(const HttpOptions& options);

}  // namespace edgestate
