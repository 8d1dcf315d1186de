#pragma once

#include <string_view>

namespace edgestate {

/// Whether the whole text fits the pattern. `*` stands for any run of characters, "/" and "."
/// included; every other character stands for itself.
bool glob_matches(std::string_view pattern, std::string_view text);

}  // namespace edgestate
