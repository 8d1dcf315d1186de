#include "gateway/control/reports.hpp"

#include <map>

#include "gateway/control/json.hpp"

namespace edgestate::control {
namespace {

using ValuesByName = std::map<std::string, const DesiredValue*, std::less<>>;

ValuesByName by_name(const DesiredValues& values) {
  ValuesByName named;
  for (const DesiredValue& value : values) {
    named.emplace(value.name(), &value);
  }
  return named;
}

std::set<std::string> names_shown(const ValuesByName& values, const DeviceView& device) {
  std::set<std::string> shown;
  device.for_each_reading([&](const Reading& reading) {
    const auto found = values.find(reading.name);
    if (found == values.end() || !reading.fresh || reading.stamp.origin != Origin::live) {
      return;
    }
    std::string json;
    append_json(json, reading.value);
    if (same_json(json, found->second->json)) {
      shown.insert(found->first);
    }
  });
  return shown;
}

}  // namespace

std::set<std::string> names_reported(const DesiredValues& values, const DeviceView& device,
                                     std::span<const FieldChange> changes) {
  const ValuesByName all = by_name(values);
  ValuesByName changed;
  for (const FieldChange& change : changes) {
    if (const auto found = all.find(change.name); found != all.end()) {
      changed.insert(*found);
    }
  }
  return changed.empty() ? std::set<std::string>{} : names_shown(changed, device);
}

void drop_satisfied(DesiredValues& asked, const DesiredValues& held, const DeviceView& device) {
  if (device.presence().status != Status::online) {
    return;
  }
  const std::set<std::string> shown = names_shown(by_name(asked), device);
  const ValuesByName pending = by_name(held);
  std::set<std::string> keys_to_send;
  for (const DesiredValue& value : asked) {
    if (!shown.contains(value.name()) || pending.contains(value.name())) {
      keys_to_send.insert(value.path.front());
    }
  }
  std::erase_if(
      asked, [&](const DesiredValue& value) { return !keys_to_send.contains(value.path.front()); });
}

}  // namespace edgestate::control
