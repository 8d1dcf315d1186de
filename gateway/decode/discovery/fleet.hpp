#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/decode/discovery/availability.hpp"
#include "gateway/decode/discovery/held_readings.hpp"
#include "gateway/decode/discovery/owners.hpp"
#include "gateway/decode/subscriber.hpp"

namespace edgestate::decode::discovery {

/// The discovered devices of all sources. It keeps the store's devices, the descriptions of their
/// owners and the subscriptions in step with their configs.
class Fleet {
 public:
  Fleet(const SourcePlan& plan, const FilterTree& filters, const StoreAccess& store,
        Subscriber& subscriber)
      : plan_(plan), store_(store), subscriber_(&subscriber), owners_(plan, filters) {}

  /// Changes to another subscriber, and subscribes to every topic with it.
  void subscribe_with(Subscriber& subscriber);
  /// Takes a device whose configs were in the store at the start. `finish_restore` must follow.
  Device& restore(const std::string& id, std::size_t source, const Entities& entities);
  void finish_restore();
  /// Takes a device's new entities, and asks for the retained messages of those in `changed`.
  /// Returns null if none is left.
  Device* update(const std::string& id, std::size_t source, const Entities& entities,
                 const Entities& changed, const HeldReadings& held);
  /// Whether discovery has a description for this id, as its own device or as an owner's.
  bool describes(std::string_view id) const;
  void describe(const std::string& id);

  bool only_looks_like_esphome(std::string_view topic) const {
    return look_alikes_.contains(topic);
  }
  Entities entities_of(std::string_view id) const;
  const std::map<std::string, Device, std::less<>>& devices() const { return devices_; }
  TopicIndex& topics() { return topics_; }
  AvailabilityTracker& availability() { return availability_; }
  /// Each source's lists, by its index in the plan.
  std::vector<const Selection*>& selections() { return selections_; }
  bool lacks_subscriptions() const { return lacks_subscriptions_; }

 private:
  Device& find_or_add(const std::string& id, std::size_t source);
  Device compiled(const Device& device, const Entities& entities, const Ownership& ownership);
  /// Returns the topics that are new to the device.
  std::vector<Topic*> replace(Device& device, Device next);
  void settle_topic(Topic& topic, bool was_bridge, const Device& cause);
  void withdraw_announcement(const Device& device, const Topic& topic);
  void list(const Device& device, const Entities& entities, const Ownership& ownership);
  void set_owners(Device& device, const Ownership& ownership);
  void set_look_alikes(Device& device, const Ownership& ownership);
  void supplement(const std::string& owner);
  void retract(const Claim& mistaken);
  void subscribe(std::string_view topic);

  const SourcePlan& plan_;
  const StoreAccess& store_;
  Subscriber* subscriber_;
  std::vector<const Selection*> selections_;
  Owners owners_;
  RulePool rules_;
  TopicIndex topics_;
  AvailabilityTracker availability_{store_};
  /// By id.
  std::map<std::string, Device, std::less<>> devices_;
  /// By the id of another source's device, the discovered devices that are the same device.
  std::map<std::string, std::set<std::string>, std::less<>> owned_;
  std::multiset<std::string, std::less<>> look_alikes_;
  bool lacks_subscriptions_ = false;
};

}  // namespace edgestate::decode::discovery
