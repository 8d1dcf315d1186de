#pragma once

#include "storage/live/engine/state.hpp"
#include "storage/live/presence/proof.hpp"

namespace edgestate::live {

Receipt take_observation(State& state, const Observation& observation, Proof proof,
                         BootTime arrived);
void record_use(State& state, Ref ref);

bool is_valid_id(std::string_view id);

/// What listeners are taken to know of a new device. If a bridge keeps it offline, its return with
/// the bridge is no news either.
Status first_status(const Assessment& assessment);

}  // namespace edgestate::live
