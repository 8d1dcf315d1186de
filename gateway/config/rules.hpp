#pragma once

#include "gateway/config/document.hpp"
#include "gateway/decode/source_config.hpp"
#include "storage/live/settings.hpp"

namespace edgestate {

/// Reads and checks `mqtt.presets` and the `[[source]]` tables.
void read_sources(const Entry& top, SourcesConfig& config);

/// Reads the `[[group]]` tables, and checks them against the rest of `settings`.
void read_groups(const Entry& top, StoreSettings& settings);

}  // namespace edgestate
