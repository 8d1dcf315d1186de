#include "gateway/decode/discovery/fleet.hpp"

#include <algorithm>

namespace edgestate::decode::discovery {
namespace {

Description description_of(const Entities& entities) {
  Description description{.info = merged_info(entities)};
  const std::vector<std::string> names = field_names(entities);
  for (std::size_t i = 0; i < entities.size(); ++i) {
    for (const Input& input : entities[i].inputs) {
      if (!input.unit.empty()) {
        description.units.emplace(names[i] + input.part, input.unit);
      }
    }
    if (entities[i].is_battery && !entities[i].inputs.empty()) {
      description.batteries.insert(names[i]);
    }
  }
  return description;
}

}  // namespace

void Fleet::subscribe_with(Subscriber& subscriber) {
  subscriber_ = &subscriber;
  for (const std::string& topic : topics_.names()) {
    subscribe(topic);
  }
}

Device& Fleet::restore(const std::string& id, std::size_t source, const Entities& entities) {
  Device& device = find_or_add(id, source);
  device = compiled(device, entities, owners_.ownership_of(entities));
  availability_.restore_words(device);
  AvailabilityTracker::count_in(device, true);
  for (Topic* topic : device.topics()) {
    topic->devices.push_back(&device);
  }
  return device;
}

void Fleet::finish_restore() {
  // Only now is it known which topics are bridges.
  for (const auto& [id, device] : devices_) {
    for (const Signal& signal : device.signals) {
      availability_.update_bridge(*signal.topic);
    }
  }
  // The settings may have changed, and with them the owners and the fields.
  for (auto& [id, device] : devices_) {
    const Entities entities = entities_of(id);
    const Ownership ownership = owners_.ownership_of(entities);
    HeldReadings held(store_);
    held.collect(device.id, entities);
    list(device, entities, ownership);
    held.restore(device, entities);
    availability_.update_device(device);
    set_look_alikes(device, ownership);
    set_owners(device, ownership);
  }
  subscribe_with(*subscriber_);
}

Device* Fleet::update(const std::string& id, std::size_t source, const Entities& entities,
                      const Entities& changed, const HeldReadings& held) {
  Device& device = find_or_add(id, source);
  const Ownership ownership = owners_.ownership_of(entities);
  Device next = compiled(device, entities, ownership);
  availability_.carry_words(device, next);
  const std::vector<Topic*> added = replace(device, std::move(next));
  availability_.save_words(device);
  list(device, entities, ownership);
  held.restore(device, entities);
  availability_.update_device(device);
  set_look_alikes(device, ownership);
  set_owners(device, ownership);

  std::set<std::string_view> wanted;
  for (const Entity& entity : changed) {
    for (const Input& input : entity.inputs) {
      wanted.insert(input.topic);
    }
  }
  for (const Topic* topic : device.topics()) {
    // A bridge's replay reaches all its devices, so it is asked for only while its word is not
    // known.
    const bool lacks_word = std::ranges::any_of(device.signals, [topic](const Signal& signal) {
      return signal.topic == topic && signal.said.word == Word::none;
    });
    const bool is_wanted = wanted.contains(topic->name) ||
                           std::ranges::binary_search(added, topic, std::less<const Topic*>{});
    if (is_wanted && (lacks_word || !device.readers_on(*topic).empty())) {
      subscribe(topic->name);
    }
  }
  if (!entities.empty()) {
    return &device;
  }
  devices_.erase(devices_.find(id));
  return nullptr;
}

bool Fleet::describes(std::string_view id) const {
  return owned_.contains(id) || devices_.contains(id);
}

void Fleet::describe(const std::string& id) {
  if (const auto found = devices_.find(id); found != devices_.end()) {
    const Entities entities = entities_of(id);
    list(found->second, entities, owners_.ownership_of(entities));
    availability_.update_device(found->second);
  } else {
    supplement(id);
  }
}

Entities Fleet::entities_of(std::string_view id) const {
  return unpack(store_.note(configs_id(id), configs_note));
}

Device& Fleet::find_or_add(const std::string& id, std::size_t source) {
  if (const auto found = devices_.find(id); found != devices_.end()) {
    return found->second;
  }
  const auto entry = devices_.try_emplace(id).first;
  entry->second.id = id;
  entry->second.source = source;
  return entry->second;
}

Device Fleet::compiled(const Device& device, const Entities& entities, const Ownership& ownership) {
  Device next{.id = device.id,
              .source = device.source,
              .source_bridge = plan_.sources[device.source].bridge,
              .owners = device.owners,
              .look_alikes = device.look_alikes};
  if (ownership.owners.empty() && selections_[device.source]->takes_device(device.id)) {
    compile(next, entities, plan_.sources[device.source].config.attributes, rules_, topics_);
  }
  return next;
}

std::vector<Topic*> Fleet::replace(Device& device, Device next) {
  const std::vector<Topic*> before = device.topics();
  const std::vector<Topic*> after = next.topics();
  std::map<Topic*, bool> was_bridge;
  for (const std::vector<Topic*>* topics : {&before, &after}) {
    for (Topic* topic : *topics) {
      was_bridge[topic] = topic->is_bridge();
    }
  }
  AvailabilityTracker::count_in(device, false);
  device = std::move(next);
  AvailabilityTracker::count_in(device, true);

  std::vector<Topic*> added;
  for (const auto& [topic, was] : was_bridge) {
    if (!std::ranges::binary_search(before, topic)) {
      topic->devices.push_back(&device);
      added.push_back(topic);
    } else if (!std::ranges::binary_search(after, topic)) {
      std::erase(topic->devices, &device);
    }
  }
  for (const auto& [topic, was] : was_bridge) {
    settle_topic(*topic, was, device);
  }
  return added;
}

/// Updates the topic's other devices after `cause` has changed. A topic becomes a bridge when a
/// second device watches it, and stops being one when only one is left.
void Fleet::settle_topic(Topic& topic, bool was_bridge, const Device& cause) {
  if (availability_.update_bridge(topic) || was_bridge != topic.is_bridge()) {
    for (const Device* device : topic.devices) {
      if (device != &cause && !was_bridge) {
        withdraw_announcement(*device, topic);
      }
      if (device != &cause) {
        availability_.update_device(*device);
      }
    }
  }
  if (topic.devices.empty()) {
    subscriber_->drop_topic(topic.name);
    topics_.erase(topic);
  }
}

/// The topic has turned out to be a bridge's, so its "online" was no sign of this device's life.
/// The store cannot take that back, so a device with no other sign of life is removed and listed
/// again.
void Fleet::withdraw_announcement(const Device& device, const Topic& topic) {
  const bool was_announced = std::ranges::any_of(device.signals, [&topic](const Signal& signal) {
    return signal.topic == &topic && !signal.shares_state_topic && signal.said.word != Word::none;
  });
  const std::optional<DeviceView> view = store_.find_device(device.id);
  if (!view || !was_announced) {
    return;
  }
  if (!view->facts().last_heard) {
    if (view->facts().offline == OfflineMark::none) {
      store_.observe({.device = device.id, .evidence = Evidence::availability_void});
    }
    return;
  }
  bool has_reported = false;
  view->for_each_reading([&has_reported](const Reading& reading) {
    has_reported = has_reported || reading.stamp.origin != Origin::retained;
  });
  if (has_reported) {
    return;
  }
  store_.observe({.device = device.id, .evidence = Evidence::retraction});
  describe(device.id);
  for (const Topic* own : device.topics()) {
    subscribe(own->name);
  }
}

void Fleet::list(const Device& device, const Entities& entities, const Ownership& ownership) {
  if (device.readers.empty()) {
    if (store_.find(device.id)) {
      const bool never_was = !ownership.owners.empty();
      store_.observe(
          {.device = device.id, .evidence = never_was ? Evidence::retraction : Evidence::removal});
    }
    return;
  }
  store_.set_note(device.id, Description::own_note, description_of(entities).pack(),
                  {.evidence = Evidence::listing, .traits = device.traits()});
}

void Fleet::set_owners(Device& device, const Ownership& ownership) {
  std::set<std::string> affected(device.owners.begin(), device.owners.end());
  for (const std::string& owner : std::exchange(device.owners, {})) {
    owned_[owner].erase(device.id);
  }
  for (const auto& [owner, units] : ownership.owners) {
    if (!owner.empty()) {
      device.owners.push_back(owner);
      owned_[owner].insert(device.id);
      affected.insert(owner);
    }
  }
  for (const std::string& owner : affected) {
    if (owned_[owner].empty()) {
      owned_.erase(owner);
    }
    supplement(owner);
  }
}

void Fleet::set_look_alikes(Device& device, const Ownership& ownership) {
  for (const std::string& topic : std::exchange(device.look_alikes, {})) {
    look_alikes_.erase(look_alikes_.find(topic));
  }
  for (const auto& [topic, mistaken] : ownership.look_alikes) {
    device.look_alikes.push_back(topic);
    look_alikes_.insert(topic);
    retract(mistaken);
  }
}

void Fleet::supplement(const std::string& owner) {
  if (!store_.find_device(owner)) {
    return;
  }
  Description description;
  if (const auto found = owned_.find(owner); found != owned_.end()) {
    for (const std::string& id : found->second) {
      const Entities entities = entities_of(id);
      description.fill_from(owners_.ownership_of(entities).owners[owner]);
      if (id == *found->second.begin()) {
        description.info = merged_info(entities);
      }
    }
  }
  if (const std::string note = description.pack();
      note != store_.note(owner, Description::supplement_note)) {
    store_.set_note(owner, Description::supplement_note, note);
  }
}

void Fleet::retract(const Claim& mistaken) {
  const std::optional<DeviceView> view = store_.find_device(mistaken.device);
  if (!view) {
    return;
  }
  bool has_others = false;
  view->for_each_reading([&](const Reading& reading) {
    has_others = has_others || (reading.name != mistaken.field &&
                                !reading.name.starts_with(mistaken.field + '.'));
  });
  const FieldChange deletion{.name = mistaken.field};
  store_.observe({.device = mistaken.device,
                  .evidence = has_others ? Evidence::correction : Evidence::retraction,
                  .fields = {&deletion, 1}});
}

void Fleet::subscribe(std::string_view topic) {
  if (!subscriber_->add_topic(topic)) {
    lacks_subscriptions_ = true;
  }
}

}  // namespace edgestate::decode::discovery
