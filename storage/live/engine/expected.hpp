#pragma once

// An expected device that is not there has a placeholder, so that the queues time it like any other
// and snapshots keep how long it has been missing.

#include <string_view>

#include "storage/live/engine/state.hpp"

namespace edgestate::live {

/// Works out `State::expected` anew, from the settings and the overrides.
void collect_expected(State& state);

/// Gives a slice of the expected ids their placeholders. Returns whether more are to come.
bool place_expected(State& state);

/// Gives the id a placeholder if it is expected and has no record. `at_fault` makes it a problem
/// at once.
void expect(State& state, std::string_view id, bool at_fault);

/// Removes the record of this id, if there is one. An expected id becomes `missing`, and keeps its
/// `at_fault` flag. `id` must not point into the store.
void remove_and_expect(State& state, std::string_view id, Removal cause);

}  // namespace edgestate::live
