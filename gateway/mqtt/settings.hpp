#pragma once

#include "gateway/mqtt/link_options.hpp"
#include "gateway/settings/document.hpp"
#include "gateway/settings/overrides.hpp"

namespace edgestate {

PartKeys link_keys();

/// Reads the broker's keys in `[mqtt]`. Throws `ConfigError`.
LinkOptions read_link(const Entry& top, const Overrides& overrides);

/// Adds the keys that differ and take effect only at a restart.
void compare_link(const LinkOptions& running, const LinkOptions& wanted, ChangedKeys& changed);

}  // namespace edgestate
