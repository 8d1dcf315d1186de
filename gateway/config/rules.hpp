#pragma once

#include <optional>

#include "gateway/config/document.hpp"
#include "gateway/decode/source_config.hpp"
#include "gateway/mirror/mirror_options.hpp"
#include "storage/live/settings.hpp"

namespace edgestate {

/// Reads and checks `mqtt.presets` and the `[[source]]` tables.
void read_sources(const Entry& top, SourcesConfig& config);

/// Reads the `[[group]]` tables, and checks them against the rest of `settings`.
void read_groups(const Entry& top, StoreSettings& settings);

/// Reads the `[mirror]` table. None if it has no `url`.
std::optional<MirrorOptions> read_mirror(const Entry& table);

}  // namespace edgestate
