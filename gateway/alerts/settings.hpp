#pragma once

#include "gateway/alerts/alert_options.hpp"
#include "gateway/settings/document.hpp"

namespace edgestate {

PartKeys alert_keys();

/// Reads the `[[rule]]` tables, and the keys of `[alerts]` that decide what fires. Throws
/// `ConfigError`.
AlertOptions read_alerts(const Entry& top);

/// Reads `home_assistant.discovery`. Throws `ConfigError`.
bool read_home_assistant_discovery(const Entry& top);

}  // namespace edgestate
