#pragma once

#include <span>
#include <string>
#include <string_view>

namespace edgestate {

/// The keys of a table, such as "mqtt" or "source.items"; "" is the top of the file. There are none
/// for what is not a table, or is one whose keys the user chooses.
std::span<const std::string_view> keys_of(std::string_view table);

/// What to tell someone who wrote `key` in `table`, which does not have it.
std::string unknown_key_advice(std::string_view table, std::string_view key);

}  // namespace edgestate
