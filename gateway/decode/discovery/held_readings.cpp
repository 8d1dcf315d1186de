#include "gateway/decode/discovery/held_readings.hpp"

#include <set>

namespace edgestate::decode::discovery {
namespace {

/// The entry for the name, or else for the longest name that it is under.
template <typename Names>
auto find_enclosing(const Names& names, std::string_view name) {
  auto found = names.find(name);
  while (found == names.end() && name.find('.') != name.npos) {
    name = name.substr(0, name.rfind('.'));
    found = names.find(name);
  }
  return found;
}

bool has_readings(const DeviceView& device) {
  bool any = false;
  device.for_each_reading([&any](const Reading& /*reading*/) { any = true; });
  return any;
}

}  // namespace

void HeldReadings::collect(const std::string& id, const Entities& entities) {
  const std::optional<DeviceView> view = store_.find_device(id);
  if (!view || !has_readings(*view)) {
    return;
  }
  const std::vector<std::string> names = field_names(entities);
  std::map<std::string_view, const Address*> addresses;
  for (std::size_t i = 0; i < entities.size(); ++i) {
    if (!entities[i].inputs.empty()) {
      addresses.emplace(names[i], &entities[i].address);
    }
  }
  view->for_each_reading([&](const Reading& reading) {
    const auto entity = find_enclosing(addresses, reading.name);
    if (entity == addresses.end()) {
      return;
    }
    const bool missed_gap = reading.ttl.is_while_online() && !reading.fresh &&
                            !reading.facts.unavailable && view->presence().status == Status::online;
    Held held{.device = id,
              .name = std::string(reading.name),
              .part_start = entity->first.size(),
              .value = reading.value,
              .stamp = reading.stamp,
              .ttl = reading.facts.default_ttl,
              .has_ended = reading.facts.ended || missed_gap};
    if (const auto* text = std::get_if<std::string_view>(&reading.value)) {
      held.text = *text;
      held.value = std::string_view();
    } else if (const auto* array = std::get_if<JsonArray>(&reading.value)) {
      held.text = array->json;
      held.value = JsonArray{};
    }
    by_entity_[*entity->second].push_back(std::move(held));
  });
}

void HeldReadings::hand_over(const Address& from, const Address& to) {
  if (auto entry = by_entity_.extract(from)) {
    entry.key() = to;
    by_entity_.insert(std::move(entry));
  }
}

void HeldReadings::restore(const Device& device, const Entities& entities) const {
  const std::optional<DeviceView> view = store_.find_device(device.id);
  if (!view || (by_entity_.empty() && !has_readings(*view))) {
    return;
  }
  std::map<std::string_view, const Reader*> readers;
  for (const Reader& reader : device.readers) {
    readers.emplace(device.name_of(reader), &reader);
  }
  std::map<std::string, std::pair<const Held*, CompactTtl>, std::less<>> wanted;
  const std::vector<std::string> names = field_names(entities);
  for (std::size_t i = 0; i < entities.size(); ++i) {
    const auto entry = by_entity_.find(entities[i].address);
    for (const Held& held : entry != by_entity_.end() ? entry->second : std::span<const Held>{}) {
      const std::string name = names[i] + held.name.substr(held.part_start);
      const auto reader = find_enclosing(readers, name);
      if (reader != readers.end() && (reader->first == name || reader->second->reads_object())) {
        wanted.try_emplace(name, &held, reader->second->ttl_of(held.value));
      }
    }
  }

  std::set<std::string, std::less<>> gone;
  view->for_each_reading([&](const Reading& reading) {
    if (!wanted.contains(reading.name)) {
      gone.emplace(reading.name);
    }
  });
  if (!gone.empty()) {
    std::vector<FieldChange> deletions;
    deletions.reserve(gone.size());
    for (const std::string& name : gone) {
      deletions.push_back({.name = name});
    }
    store_.observe({.device = device.id, .evidence = Evidence::correction, .fields = deletions});
  }
  for (const auto& [name, reading] : wanted) {
    const auto [held, ttl] = reading;
    // A deletion takes the names under its own with it.
    const bool was_deleted = find_enclosing(gone, name) != gone.end();
    if (was_deleted || held->device != device.id || held->name != name || held->ttl != ttl) {
      write(device, name, *held, ttl);
    }
  }
}

void HeldReadings::write(const Device& device, std::string_view name, const Held& held,
                         CompactTtl ttl) const {
  FieldChange change{name, held.value, held.stamp.measured, ttl};
  if (std::holds_alternative<std::string_view>(held.value)) {
    change.value = std::string_view(held.text);
  } else if (std::holds_alternative<JsonArray>(held.value)) {
    change.value = JsonArray{held.text};
  }
  const FieldMark ended{name, FieldMark::Kind::failed};
  store_.observe({.device = device.id,
                  .evidence = Evidence::correction,
                  .replayed = held.stamp.origin == Origin::retained,
                  .fields = {&change, 1},
                  .marks = {&ended, held.has_ended ? 1U : 0U}});
}

}  // namespace edgestate::decode::discovery
