#include "storage/live/engine/overrides.hpp"

#include <utility>

#include "storage/live/engine/edit.hpp"
#include "storage/live/engine/expected.hpp"
#include "storage/live/engine/removal.hpp"
#include "storage/live/engine/upkeep.hpp"

namespace edgestate::live {

void set_override(State& state, const std::string& id, DeviceOverride wanted) {
  if (id.empty() || id.size() > limits::name_bytes) {
    return;
  }
  const bool retired = wanted.retired;
  if (!retired && (wanted.watched || state.groups.rules().expected().contains(id))) {
    state.expected.insert(id);
  } else {
    state.expected.erase(id);
  }
  // Remove the device before the override changes, so that `on_remove` still shows whether it was a
  // problem.
  if (const Ref ref = state.devices.find(id); ref != no_ref && retired) {
    const PresenceRecord& record = state.devices[ref].presence;
    if (!record.placeholder || record.expected) {
      remove_device(state, ref, Removal::retired);
    }
  }
  if (wanted == DeviceOverride{}) {
    state.overrides.erase(id);
  } else {
    state.overrides.insert_or_assign(id, std::move(wanted));
  }

  const Ref ref = state.devices.find(id);
  if (ref == no_ref) {
    expect(state, id, /*at_fault=*/false);
    return;
  }
  state.devices[ref].presence.has_override = state.overrides.contains(id);
  place_anew(state, ref);
  review(state, ref);
  // Tell listeners, as the override may have changed the device's name or its readings' freshness.
  if (const Ref kept = state.devices.find(id);
      kept != no_ref && !state.devices[kept].presence.placeholder) {
    state.tell(
        [&](ChangeListener& listener) { listener.on_update(state.view(kept, state.now), {}); });
  }
}

void change_override(State& state, const std::string& id, DeviceOverride wanted) {
  set_override(state, id, std::move(wanted));
  state.tell([&](ChangeListener& listener) { listener.on_override(id); });
}

}  // namespace edgestate::live
