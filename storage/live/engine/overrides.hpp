#pragma once

#include <string>

#include "storage/live/engine/state.hpp"

namespace edgestate::live {

/// As `Store::set_override`.
void set_override(State& state, const std::string& id, DeviceOverride wanted);

/// The same, where the store itself makes the change, so that listeners must be told.
void change_override(State& state, const std::string& id, DeviceOverride wanted);

}  // namespace edgestate::live
