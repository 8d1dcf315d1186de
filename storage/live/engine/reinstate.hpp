#pragma once

// The two ways in which a device arrives with a past: from a snapshot, and from another id.

#include <string>

#include "storage/live/engine/state.hpp"

namespace edgestate::live {

Outcome restore_device(State& state, const SavedDevice& device);
Outcome rename_device(State& state, const std::string& from, const std::string& to);

}  // namespace edgestate::live
