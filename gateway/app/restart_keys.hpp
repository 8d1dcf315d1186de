#pragma once

#include <string_view>
#include <vector>

#include "gateway/config/config.hpp"

namespace edgestate {

/// The keys that differ between the two and that a reload cannot apply.
std::vector<std::string_view> keys_needing_restart(const Config& running, const Config& wanted);

}  // namespace edgestate
