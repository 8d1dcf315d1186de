#pragma once

#include "gateway/cli/command.hpp"
#include "gateway/client/commands.hpp"

namespace edgestate {

/// Adds `--url` and `--token`, which every client of a running gateway takes.
void add_gateway_options(Command& command, client::ClientOptions& options);
/// Adds those and `--json`.
void add_client_options(Command& command, client::ClientOptions& options);

/// Adds `ls`, `get`, `set`, `rm` and `watch`.
void add_clients(Command& program);

}  // namespace edgestate
