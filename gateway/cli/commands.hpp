#pragma once

#include "gateway/cli/command.hpp"

namespace edgestate {

/// The whole program. It reports any failure in one line, and returns the exit code.
int run_command_line(int argc, const char* const* argv);

// Each is in a file of its own, and is listed in commands.cpp.
void add_serve(Command& program);
void add_check(Command& program);
void add_explain(Command& program);
void add_replay(Command& program);
void add_past(Command& program);
void add_registry(Command& program);
void add_export(Command& program);
void add_lease(Command& program);
void add_notify(Command& program);
void add_simulate(Command& program);

}  // namespace edgestate
