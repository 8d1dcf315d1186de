#pragma once

#include <functional>

#include "gateway/config/config.hpp"

namespace edgestate {

/// Runs until SIGTERM or SIGINT, and returns the exit code. `reload` reads the configuration again
/// on SIGHUP, and throws if it is bad. A failed start throws, with the cause and the fix in one
/// line.
int run_gateway(const Config& config, const std::function<Config()>& reload);

}  // namespace edgestate
