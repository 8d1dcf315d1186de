#pragma once

#include <optional>

#include "gateway/mirror/mirror_options.hpp"
#include "gateway/settings/document.hpp"

namespace edgestate {

PartKeys mirror_keys();

/// Reads `[mirror]`. None if it has no `url`. Throws `ConfigError`.
std::optional<MirrorOptions> read_mirror(const Entry& top);

}  // namespace edgestate
