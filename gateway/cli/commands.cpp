#include "gateway/cli/commands.hpp"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <cstdio>
#include <exception>

#include "gateway/cli/clients.hpp"
#include "gateway/net/stream.hpp"
#include "gateway/settings/error.hpp"

namespace edgestate {
namespace {

/// In the order of the help.
void add_commands(Command& program) {
  add_serve(program);
  add_check(program);
  add_explain(program);
  add_replay(program);
  add_clients(program);
  add_past(program);
  add_registry(program);
  add_export(program);
  add_lease(program);
  add_notify(program);
  add_simulate(program);
}

int report_failure(const std::exception& error, int exit_code) {
  std::fprintf(stderr, "edgestate: %s\n", error.what());
  return exit_code;
}

}  // namespace

int run_command_line(int argc, const char* const* argv) {
  net::keep_tls_state_at_exit();
  try {
    // Standard output is for a command's result.
    spdlog::set_default_logger(spdlog::stderr_color_mt("edgestate"));
    spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %^%l%$: %v");

    Command program("edgestate",
                    "Keeps the live state of every device on an MQTT broker.\n"
                    "With no subcommand, it runs the gateway.");
    add_commands(program);
    return program.run(argc, argv);
  } catch (const UsageError& error) {
    return report_failure(error, 2);
  } catch (const ConfigError& error) {
    return report_failure(error, 2);
  } catch (const std::exception& error) {
    return report_failure(error, 1);
  }
}

}  // namespace edgestate
