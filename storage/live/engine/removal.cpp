#include "storage/live/engine/removal.hpp"

#include <string>

namespace edgestate::live {
namespace {

void release_texts(State& state, Ref ref) {
  state.devices.scan_entries(ref, [&](const Entry& entry) {
    state.texts.release_name(entry.name);
    if (entry.value.is_blob()) {
      state.texts.release_blob(entry.value.blob());
    }
    return true;
  });
  if (const TextId bridge = state.devices[ref].presence.bridge; bridge != no_text) {
    state.texts.release_name(bridge);
  }
}

}  // namespace

void remove_device(State& state, Ref ref, Removal cause) {
  state.tell(
      [&](ChangeListener& listener) { listener.on_remove(state.view(ref, state.now), cause); });

  const Record& record = state.devices[ref];
  const bool was_listed = !record.presence.placeholder;
  const bool frees_members = state.holds_members_offline(ref);
  const bool goes_missing = was_listed && state.expected.contains(record.id());
  const std::string id(frees_members || goes_missing ? record.id() : "");

  if (record.presence.bridge != no_text) {
    review_members(state, record.id());
  }

  release_texts(state, ref);
  state.devices.erase(ref);

  if (was_listed && cause == Removal::evicted) {
    ++state.evicted;
  }
  if (goes_missing) {
    state.tell(
        [&](ChangeListener& listener) { listener.on_status(state.missing_view(id, state.now)); });
  }
  if (frees_members) {
    bridge_changed(state, id, true);
  }
}

void review_members(State& state, std::string_view bridge) {
  state.sweep.wanted = state.sweep.wanted || state.texts.find_name(bridge_name(bridge)) != no_text;
}

void bridge_changed(State& state, std::string_view bridge, bool online) {
  if (const TextId name = state.texts.find_name(bridge_name(bridge)); name != no_text) {
    state.sweep.wanted = true;
    Outage& outage = state.conditions.bridge_outages.of(name);
    if (online) {
      outage.ended = state.now;
    } else {
      outage.began = state.now;
    }
  }
  state.tell([&](ChangeListener& listener) { listener.on_bridge(bridge, online, state.now); });
}

}  // namespace edgestate::live
