#include "storage/live/engine/expected.hpp"

#include "storage/live/engine/edit.hpp"
#include "storage/live/engine/removal.hpp"

namespace edgestate::live {

void collect_expected(State& state) {
  state.expected.clear();
  for (const auto& [id, group] : state.groups.rules().expected()) {
    state.expected.insert(id);
  }
  for (const auto& [id, user] : state.overrides) {
    if (user.retired) {
      state.expected.erase(id);
    } else if (user.watched) {
      state.expected.insert(id);
    }
  }
  state.expected_placed_to = "";
}

bool place_expected(State& state) {
  constexpr int slice = 128;
  for (int done = 0; done < slice && state.expected_placed_to; ++done) {
    const auto next = state.expected.upper_bound(*state.expected_placed_to);
    if (next == state.expected.end()) {
      state.expected_placed_to.reset();
    } else {
      state.expected_placed_to = *next;
      expect(state, *next, /*at_fault=*/false);
    }
  }
  return state.expected_placed_to.has_value();
}

void expect(State& state, std::string_view id, bool at_fault) {
  if (!state.expected.contains(id) || state.devices.find(id) != no_ref) {
    return;
  }
  Edit edit(state, id, no_ref);
  edit.record().at_fault = at_fault;
  if (edit.commit(Edit::Room::evict) == Outcome::applied) {
    const News news = conclude(edit.record(), edit.assessment(), state.now, std::nullopt);
    edit.store_record();
    edit.tell(news);
  }
}

void remove_and_expect(State& state, std::string_view id, Removal cause) {
  if (const Ref ref = state.devices.find(id); ref != no_ref) {
    const bool at_fault = state.devices[ref].presence.at_fault;
    remove_device(state, ref, cause);
    expect(state, id, at_fault);
  }
}

}  // namespace edgestate::live
