#pragma once

#include <optional>
#include <string_view>

#include "gateway/settings/document.hpp"

namespace edgestate {

/// The value of `key`, or the one line of the file that `<key>_file` names.
std::optional<Setting> find_secret(const Entry& table, std::string_view key);

}  // namespace edgestate
