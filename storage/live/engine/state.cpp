#include "storage/live/engine/state.hpp"

namespace edgestate::live {

std::optional<Moment> State::offline_since(std::string_view bridge) const {
  const Ref ref = devices.find(bridge);
  if (ref == no_ref || devices[ref].presence.offline == OfflineMark::none) {
    return std::nullopt;
  }
  const PresenceRecord& record = devices[ref].presence;
  // With `ignore_offline`, or while it is missing, the bridge's own status does not show it.
  return record.since_status == Status::offline ? record.since() : Moment::unknown(now);
}

Circumstances State::circumstances_of(Ref ref) const {
  const Record& record = devices[ref];
  Circumstances circumstances{conditions, devices.policy_of(ref)};
  if (record.presence.has_override) {
    circumstances.user = override_of(record.id());
  }
  if (record.presence.bridge != no_text) {
    circumstances.bridge_down = offline_since(without_mark(texts.name(record.presence.bridge)));
  }
  return circumstances;
}

bool State::holds_members_offline(Ref ref) const {
  const Record& record = devices[ref];
  return record.presence.offline != OfflineMark::none &&
         texts.find_name(bridge_name(record.id())) != no_text;
}

}  // namespace edgestate::live
