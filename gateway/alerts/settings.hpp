#pragma once

#include "gateway/settings/document.hpp"

namespace edgestate {

PartKeys alert_keys();

/// Reads `home_assistant.discovery`. Throws `ConfigError`.
bool read_home_assistant_discovery(const Entry& top);

}  // namespace edgestate
