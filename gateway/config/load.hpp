#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "gateway/config/config.hpp"
#include "gateway/config/error.hpp"

namespace edgestate {

/// What flags and variables give. It beats the file.
struct Overrides {
  std::optional<Setting> broker;
  std::optional<Setting> username;
  std::optional<Setting> password;
  std::optional<Setting> listen;
  std::optional<Setting> token;
  std::optional<Setting> read_token;
  std::optional<Setting> anonymous;
  std::optional<Setting> db;
  std::optional<Setting> max_memory;
};

/// Reads and checks the configuration; an empty `file` means none. Throws `ConfigError`.
Config load_config(const std::filesystem::path& file, const Overrides& overrides = {});

/// As `load_config`, given the file's text. `file` names it in errors and anchors relative paths.
Config parse_config(std::string_view text, const std::filesystem::path& file,
                    const Overrides& overrides = {});

}  // namespace edgestate
