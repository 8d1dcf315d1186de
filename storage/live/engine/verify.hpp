#pragma once

#include "storage/live/engine/state.hpp"

namespace edgestate::live {

/// Works every index, queue and count out again from the records. Throws `std::logic_error`.
void verify_state(const State& state);

}  // namespace edgestate::live
