#include "gateway/cli/config_flags.hpp"

#include <cstdlib>

#include <spdlog/spdlog.h>

#include "gateway/config/load.hpp"
#include "gateway/settings/values.hpp"

namespace edgestate {
namespace {

std::optional<Setting> from_variable(const char* name) {
  const char* const value = std::getenv(name);
  if (value == nullptr || *value == '\0') {
    return std::nullopt;
  }
  return Setting{value, name};
}

}  // namespace

std::optional<Setting> flag_or_variable(const std::optional<std::string>& value, const char* flag,
                                        const char* variable) {
  if (!value) {
    return from_variable(variable);
  }
  Setting setting{*value, flag};
  if (value->empty()) {
    setting.fail("is empty; give a value, or leave it out");
  }
  return setting;
}

void ConfigFlags::add_file(Command& command) {
  command.add("-c,--config", file_, "The TOML configuration file").shown_as("FILE");
}

void ConfigFlags::add_broker(Command& command) {
  command.add("--broker", broker_, "The MQTT broker (mqtt://127.0.0.1:1883)").shown_as("URL");
}

void ConfigFlags::add_all(Command& command) {
  add_file(command);
  add_broker(command);
  command.add("--listen", listen_, "Where to serve HTTP (127.0.0.1:8470)").shown_as("ADDR");
  command.add("--anonymous", anonymous_, "Let anyone look without a token").shown_as("read");
  command.add("--db", db_, "The snapshot file (edgestate.db)").shown_as("FILE");
  command.add("--max-memory", max_memory_, "The cap on the store (64MiB)").shown_as("SIZE");
  command.add("--log-level", log_level_, "debug, info, warning, error or off (info)")
      .shown_as("LEVEL");
}

std::string ConfigFlags::file() const {
  return flag_or_variable(file_, "--config", "EDGESTATE_CONFIG").value_or(Setting{}).text;
}

Config ConfigFlags::load() const {
  // Secrets have no flags, since any user can list a process's arguments.
  const Overrides overrides{
      .broker = flag_or_variable(broker_, "--broker", "EDGESTATE_BROKER"),
      .username = from_variable("EDGESTATE_MQTT_USERNAME"),
      .password = from_variable("EDGESTATE_MQTT_PASSWORD"),
      .listen = flag_or_variable(listen_, "--listen", "EDGESTATE_LISTEN"),
      .token = from_variable("EDGESTATE_TOKEN"),
      .read_token = from_variable("EDGESTATE_READ_TOKEN"),
      .anonymous = flag_or_variable(anonymous_, "--anonymous", "EDGESTATE_ANONYMOUS"),
      .frame_ancestors = from_variable("EDGESTATE_FRAME_ANCESTORS"),
      .db = flag_or_variable(db_, "--db", "EDGESTATE_DB"),
      .max_memory = flag_or_variable(max_memory_, "--max-memory", "EDGESTATE_MAX_MEMORY"),
  };
  return load_config(file(), overrides);
}

void ConfigFlags::apply_log_level() const {
  using Level = spdlog::level::level_enum;
  if (const auto level = flag_or_variable(log_level_, "--log-level", "EDGESTATE_LOG_LEVEL")) {
    spdlog::set_level(to_choice<Level>(*level, {{"trace", Level::trace},
                                                {"debug", Level::debug},
                                                {"info", Level::info},
                                                {"warn", Level::warn},
                                                {"warning", Level::warn},
                                                {"error", Level::err},
                                                {"off", Level::off}}));
  }
}

}  // namespace edgestate
