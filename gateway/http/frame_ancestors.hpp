#pragma once

#include <string>

#include "gateway/settings/overrides.hpp"

namespace edgestate {

/// Who may show the page in a frame, as the Content-Security-Policy spells it. Throws a
/// `ConfigError`.
std::string read_frame_ancestors(const Entry& http_table, const Overrides& overrides);

}  // namespace edgestate
