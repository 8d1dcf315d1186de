#include <spdlog/spdlog.h>

#include <memory>
#include <optional>
#include <string>

#include "gateway/app/run_gateway.hpp"
#include "gateway/cli/commands.hpp"
#include "gateway/cli/config_flags.hpp"
#include "gateway/config/values.hpp"

namespace edgestate {
namespace {

struct ServeFlags {
  ConfigFlags config;
  std::optional<std::string> log_level;
};

int serve(const ServeFlags& flags) {
  if (const auto level = flag_or_variable(flags.log_level, "--log-level", "EDGESTATE_LOG_LEVEL")) {
    spdlog::set_level(
        to_choice<spdlog::level::level_enum>(*level, {{"trace", spdlog::level::trace},
                                                      {"debug", spdlog::level::debug},
                                                      {"info", spdlog::level::info},
                                                      {"warn", spdlog::level::warn},
                                                      {"warning", spdlog::level::warn},
                                                      {"error", spdlog::level::err},
                                                      {"off", spdlog::level::off}}));
  }
  return run_gateway(flags.config.load(), [&flags] { return flags.config.load(); });
}

}  // namespace

void add_serve(Command& program) {
  auto flags = std::make_shared<ServeFlags>();
  flags->config.add_all(program);
  program.add("--log-level", flags->log_level, "debug, info, warning, error or off (info)")
      .shown_as("LEVEL");
  program.footer(
      "Each option has a variable, such as EDGESTATE_MAX_MEMORY. Options beat variables, which\n"
      "beat the file. Secrets go in the file, or in EDGESTATE_TOKEN, EDGESTATE_READ_TOKEN,\n"
      "EDGESTATE_MQTT_USERNAME and EDGESTATE_MQTT_PASSWORD.");
  program.action([flags] { return serve(*flags); });
}

}  // namespace edgestate
