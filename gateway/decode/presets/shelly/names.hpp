#pragma once

#include <cstddef>

#include "gateway/decode/decoding.hpp"

// Under the base a Shelly's name may have several levels. A later generation's topics show where it
// ends. Of the first generation's, only `online` does.
namespace edgestate::decode::shelly {

/// How many levels name the device: the longest prefix, short of all the levels, that is a stored
/// device's name. At least 1.
std::size_t known_name_length(Decoding& message, Levels levels);

/// Marks a device as one that has an `online` topic of its own.
inline constexpr NoteChange named_note{.key = "shelly/named", .bytes = ""};

/// Gives the message's device the values that came before its name was known, and were stored under
/// a shorter one.
void adopt_early_values(Decoding& message, Levels name);

}  // namespace edgestate::decode::shelly
