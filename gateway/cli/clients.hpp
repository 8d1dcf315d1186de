#pragma once

#include "gateway/cli/command.hpp"
#include "gateway/client/commands.hpp"

namespace edgestate {

/// Adds `--url`, `--token` and `--json`, which every client of a running gateway takes.
void add_client_options(Command& command, client::ClientOptions& options);

/// Adds `ls`, `get`, `set`, `rm` and `watch`.
void add_clients(Command& program);

}  // namespace edgestate
