#pragma once

#include "gateway/decode/source_config.hpp"
#include "gateway/settings/document.hpp"

namespace edgestate {

PartKeys source_keys();

/// Reads `mqtt.publish_prefix`, `mqtt.presets` and the `[[source]]` tables. Throws `ConfigError`.
SourcesConfig read_sources(const Entry& top);

}  // namespace edgestate
