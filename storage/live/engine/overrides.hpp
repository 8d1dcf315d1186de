#pragma once

#include <string>

#include "storage/live/engine/state.hpp"

namespace edgestate::live {

/// As `Store::set_override`.
void set_override(State& state, const std::string& id, DeviceOverride wanted);

/// As `set_override`, and calls `on_override`. For changes that the store makes itself.
void change_override(State& state, const std::string& id, DeviceOverride wanted);

}  // namespace edgestate::live
