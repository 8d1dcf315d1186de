#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace edgestate {

/// An array in a payload whose entries are one field each.
struct ItemsLayout {
  std::string key;
  std::string name = "name";
  std::string value = "value";

  friend bool operator==(const ItemsLayout&, const ItemsLayout&) = default;
};

/// One `[[source]]`. An empty string is a key that was not given.
struct SourceConfig {
  std::string preset;
  std::string name;
  std::string base_topic;

  std::string topic;
  std::string availability_topic;
  std::string command_topic;
  std::string device_key;
  std::string time_key;
  std::string root;
  std::optional<ItemsLayout> items;

  /// Each as JSON text.
  std::vector<std::string> no_reading;
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  std::vector<std::string> include_devices;
  std::vector<std::string> exclude_devices;

  bool tyre_sensors = false;
  bool attributes = false;
  std::size_t max_entities = 20'000;
  bool request_state = false;

  /// The one device that a custom source feeds.
  std::string device;
  std::string availability_key;
  std::vector<std::string> online_words;
  std::vector<std::string> offline_words;
  std::string bridge_topic;
  bool relayed = false;

  friend bool operator==(const SourceConfig&, const SourceConfig&) = default;
};

struct SourcesConfig {
  /// None means all of them.
  std::optional<std::vector<std::string>> presets;
  std::vector<SourceConfig> sources;
  /// Topics under it are the gateway's own, and never become devices.
  std::string publish_prefix = "edgestate";

  friend bool operator==(const SourcesConfig&, const SourcesConfig&) = default;
};

}  // namespace edgestate
