#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "gateway/decode/topic.hpp"

namespace edgestate::decode::discovery {

struct Device;

/// A topic, perhaps with `+`, that entities read.
struct Topic {
  /// A topic that gives the availability of several devices is their bridge.
  bool is_bridge() const { return watchers > 1; }

  std::string_view name;
  std::vector<Device*> devices;
  /// How many of them take their availability from it.
  std::uint32_t watchers = 0;
  /// How many of their signals on this topic say "available", and how many "unavailable".
  std::uint32_t say_available = 0;
  std::uint32_t say_unavailable = 0;
  /// Whether the store has it as a bridge that is offline.
  bool is_down = false;
};

class TopicIndex {
 public:
  /// The result stays where it is until it is erased.
  Topic& add(const std::string& name);
  void erase(const Topic& topic);

  bool contains(std::string_view name) const { return topics_.contains(name); }
  std::vector<std::string> names() const;
  /// The exact topic comes first, if it is there.
  void match(Levels levels, std::vector<Topic*>& found);

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::unordered_map<std::string, Topic, Hash, std::equal_to<>> topics_;
  /// How many topics have each pattern of wildcards, such as "++.." for "+/+/BTtoMQTT/A1". A
  /// message is looked up once for each pattern, however many topics have it.
  std::map<std::string, std::size_t> patterns_;
  std::string key_;
};

}  // namespace edgestate::decode::discovery
