#pragma once

#include <string>

#include "gateway/config/error.hpp"
#include "gateway/http/http_options.hpp"
#include "gateway/mirror/mirror_options.hpp"
#include "gateway/mqtt/link_options.hpp"

namespace edgestate {

/// Sets the URL in its full form, and the login if the URL holds one. Throws `ConfigError`.
void set_broker(LinkOptions& options, const Setting& url);

/// Adds the address of a Redis URL, whose default port depends on `options.mode`, and sets the
/// login and the database if it holds them. Throws `ConfigError`.
void add_mirror_server(MirrorOptions& options, const Setting& url);

/// Sets the address and port from "ADDRESS:PORT", "ADDRESS" or "PORT". Throws `ConfigError`.
void set_listen(HttpOptions& options, const Setting& listen);

bool listens_on_loopback(const HttpOptions& options);

/// "127.0.0.1:8470" or "[::1]:8470".
std::string listen_text(const HttpOptions& options);

}  // namespace edgestate
