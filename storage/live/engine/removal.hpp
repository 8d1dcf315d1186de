#pragma once

#include "storage/live/engine/state.hpp"

namespace edgestate::live {

/// The one way out: deletion, expiry and eviction all end here. It leaves `State::draft` alone.
void remove_device(State& state, Ref ref, Removal cause);

/// Has any devices behind this id looked at again, as the bridge that it sits behind has changed.
void review_members(State& state, std::string_view bridge);

/// Tells listeners of a bridge's new availability, and has its devices looked at again.
void bridge_changed(State& state, std::string_view bridge, bool online);

}  // namespace edgestate::live
