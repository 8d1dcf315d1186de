#pragma once

#include <filesystem>
#include <string_view>

#include "gateway/config/config.hpp"
#include "gateway/settings/error.hpp"
#include "gateway/settings/keys.hpp"
#include "gateway/settings/overrides.hpp"

namespace edgestate {

/// The keys of every part.
KnownKeys known_keys();

/// Reads and checks the configuration; an empty `file` means none. Throws `ConfigError`.
Config load_config(const std::filesystem::path& file, const Overrides& overrides = {});

/// As `load_config`, given the file's text. `file` names it in errors and anchors relative paths.
Config parse_config(std::string_view text, const std::filesystem::path& file,
                    const Overrides& overrides = {});

}  // namespace edgestate
