#include "storage/live/engine/state.hpp"

namespace edgestate::live {

BridgeState State::bridge_state(std::string_view bridge) const {
  BridgeState state;
  for (std::size_t depth = 0; depth < limits::bridge_depth; ++depth) {
    const Ref ref = devices.find(bridge);
    if (ref == no_ref) {
      break;
    }
    const PresenceRecord& record = devices[ref].presence;
    if (record.offline != OfflineMark::none) {
      // With `ignore_offline`, or while it is missing, the bridge's own status does not show it.
      state.down_since =
          record.since_status == Status::offline ? record.since() : Moment::unknown(now);
      break;
    }
    if (record.bridge == no_text) {
      break;
    }
    const Outage& outage = conditions.bridge_outages.of(record.bridge);
    if (outage.ended > state.outer_outage.ended) {
      state.outer_outage = outage;
    }
    bridge = without_mark(texts.name(record.bridge));
  }
  return state;
}

Circumstances State::circumstances_of(Ref ref) const {
  const Record& record = devices[ref];
  Circumstances circumstances{conditions, devices.policy_of(ref)};
  if (record.presence.has_override) {
    circumstances.user = override_of(record.id());
  }
  if (record.presence.bridge != no_text) {
    circumstances.bridge = bridge_state(without_mark(texts.name(record.presence.bridge)));
  }
  return circumstances;
}

bool State::holds_members_offline(Ref ref) const {
  const Record& record = devices[ref];
  return record.presence.offline != OfflineMark::none &&
         texts.find_name(bridge_name(record.id())) != no_text;
}

}  // namespace edgestate::live
