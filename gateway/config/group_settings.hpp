#pragma once

#include "gateway/settings/document.hpp"
#include "storage/live/settings.hpp"

namespace edgestate {

PartKeys group_keys();

/// Reads the `[[group]]` tables, and checks them against the rest of `settings`.
void read_groups(const Entry& top, StoreSettings& settings);

}  // namespace edgestate
