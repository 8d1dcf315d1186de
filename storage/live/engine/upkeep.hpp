#pragma once

#include "storage/live/engine/state.hpp"

namespace edgestate::live {

/// One slice of the work that time and new settings bring. Returns whether more is due.
bool do_upkeep(State& state);
BootTime next_upkeep(const State& state);

/// Reviews one slice of the devices whose deadline has come. Returns whether more may be due.
bool review_due(State& state);

/// Brings one device up to the present, and gives it its next deadline or removes it. Returns its
/// weight in a slice of work.
std::uint64_t review(State& state, Ref ref);

}  // namespace edgestate::live
