#pragma once

// Adding a device that already has state: from a snapshot, or from its old id in a rename.

#include <string>

#include "storage/live/engine/state.hpp"

namespace edgestate::live {

Outcome restore_device(State& state, const SavedDevice& device);
Outcome rename_device(State& state, const std::string& from, const std::string& to);

}  // namespace edgestate::live
