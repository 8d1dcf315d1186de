#pragma once

#include <optional>
#include <string>

#include "gateway/cli/command.hpp"
#include "gateway/config/config.hpp"
#include "gateway/settings/error.hpp"

namespace edgestate {

/// The flag's value if it was given, or else that of the variable, unless that is unset or empty.
std::optional<Setting> flag_or_variable(const std::optional<std::string>& value, const char* flag,
                                        const char* variable);

/// The flags that choose and override the configuration.
class ConfigFlags {
 public:
  /// Adds `--config`.
  void add_file(Command& command);
  /// Adds `--broker`.
  void add_broker(Command& command);
  /// Adds those two and the rest.
  void add_all(Command& command);

  /// Empty if there is none.
  std::string file() const;

  /// Reads the file, the `EDGESTATE_*` variables and the flags. Throws `ConfigError`.
  Config load() const;
  /// Throws `ConfigError`.
  void apply_log_level() const;

 private:
  std::optional<std::string> file_;
  std::optional<std::string> broker_;
  std::optional<std::string> listen_;
  std::optional<std::string> anonymous_;
  std::optional<std::string> db_;
  std::optional<std::string> max_memory_;
  std::optional<std::string> log_level_;
};

}  // namespace edgestate
