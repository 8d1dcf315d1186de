#pragma once

#include "storage/live/engine/state.hpp"
#include "storage/live/presence/proof.hpp"

namespace edgestate::live {

Receipt take_observation(State& state, const Observation& observation, Proof proof,
                         BootTime arrived);
void record_use(State& state, Ref ref);

bool is_valid_id(std::string_view id);

/// The initial `announced` status of a new device. One that is offline only because of its bridge
/// starts as online, so that the bridge's return raises no status event.
Status first_status(const Assessment& assessment);

}  // namespace edgestate::live
