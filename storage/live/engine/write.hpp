#pragma once

#include "storage/live/engine/state.hpp"

namespace edgestate::live {

Outcome apply_update(State& state, const Update& update, BootTime arrived);
Outcome restore_device(State& state, const SavedDevice& device);
void record_use(State& state, Ref ref);

}  // namespace edgestate::live
