#pragma once

#include "storage/live/engine/state.hpp"

namespace edgestate::live {

/// Removes a record. Deletion, expiry and eviction all go through here. It does not touch
/// `State::draft`, so it is safe during an `Edit`.
void remove_device(State& state, Ref ref, Removal cause);

/// Requests a sweep if any device sits behind `bridge`. Call it when that bridge's own bridge
/// changes, which can change those devices' status.
void review_members(State& state, std::string_view bridge);

/// Records a bridge's new availability, tells listeners, and requests a sweep for its devices.
void bridge_changed(State& state, std::string_view bridge, bool online);

}  // namespace edgestate::live
