#pragma once

#include "storage/live/engine/state.hpp"

namespace edgestate::live {

/// One slice of the work that time and new settings bring. Returns whether more is due.
bool do_upkeep(State& state);

}  // namespace edgestate::live
