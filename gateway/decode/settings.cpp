#include "gateway/decode/settings.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "gateway/core/text.hpp"
#include "gateway/decode/sources.hpp"
#include "gateway/settings/values.hpp"

namespace edgestate {
namespace {

std::string to_publish_prefix(const Entry& entry) {
  std::string prefix = entry.string();
  prefix.erase(prefix.find_last_not_of('/') + 1);
  if (prefix.empty() || prefix.size() > limits::name_bytes || prefix.starts_with('$') ||
      prefix.find_first_of("+#") != std::string::npos) {
    entry.fail("must be a topic such as \"edgestate\": no + or #, no $ first, 255 bytes at most");
  }
  if (!is_topic_text(prefix)) {
    entry.fail("holds a control character or a noncharacter, which brokers refuse");
  }
  return prefix;
}

std::string to_preset(const Entry& entry) {
  const std::vector<std::string_view> names = preset_names();
  return std::string(names[to_index(entry.text(), names)]);
}

ItemsLayout to_items(const Entry& table) {
  ItemsLayout items;
  table.read("key", items.key);
  table.read("name", items.name);
  table.read("value", items.value);
  if (items.key.empty()) {
    table.fail("needs the key of the array, as in { key = \"tags\" }");
  }
  return items;
}

/// A number or a boolean stands for its text, as in a payload.
std::vector<std::string> to_words(const std::optional<Entry>& list) {
  std::vector<std::string> words;
  for (const Entry& word : list ? list->elements() : std::vector<Entry>{}) {
    const std::string json = word.json();
    words.push_back(json.starts_with('"') ? word.string() : json);
  }
  return words;
}

SourceConfig to_source(const Entry& table) {
  SourceConfig source;
  if (const auto preset = table.find("preset")) {
    source.preset = to_preset(*preset);
  }
  table.read("name", source.name);
  table.read("base_topic", source.base_topic);
  table.read("topic", source.topic);
  table.read("availability_topic", source.availability_topic);
  table.read("command_topic", source.command_topic);
  table.read("device_key", source.device_key);
  table.read("time_key", source.time_key);
  table.read("root", source.root);
  if (const auto items = table.find("items")) {
    source.items = to_items(*items);
  }
  if (const auto no_reading = table.find("no_reading")) {
    for (const Entry& value : no_reading->elements()) {
      source.no_reading.push_back(value.json());
    }
  }
  table.read("include", source.include);
  table.read("exclude", source.exclude);
  table.read("include_devices", source.include_devices);
  table.read("exclude_devices", source.exclude_devices);
  table.read("device", source.device);
  table.read("availability_key", source.availability_key);
  source.online_words = to_words(table.find("online_words"));
  source.offline_words = to_words(table.find("offline_words"));
  table.read("bridge_topic", source.bridge_topic);
  table.read("relayed", source.relayed);
  table.read("tyre_sensors", source.tyre_sensors);
  table.read("request_rebirth", source.request_state);
  table.read("request_state", source.request_state);
  table.read("attributes", source.attributes);
  if (const auto most = table.find("max_entities")) {
    source.max_entities = to_integer(most->setting(), 1, 1'000'000);
  }
  return source;
}

}  // namespace

PartKeys source_keys() {
  return {{"mqtt", {"publish_prefix", "presets"}},
          {.table = "source",
           .keys = {"preset",
                    "name",
                    "base_topic",
                    "topic",
                    "availability_topic",
                    "command_topic",
                    "device_key",
                    "time_key",
                    "root",
                    "items",
                    "no_reading",
                    "include",
                    "exclude",
                    "include_devices",
                    "exclude_devices",
                    "device",
                    "availability_key",
                    "online_words",
                    "offline_words",
                    "bridge_topic",
                    "relayed",
                    "tyre_sensors",
                    "attributes",
                    "max_entities",
                    "request_state",
                    "request_rebirth"},
           .repeats = true},
          {"source.items", {"key", "name", "value"}}};
}

SourcesConfig read_sources(const Entry& top) {
  SourcesConfig config;
  if (const auto prefix = top.table("mqtt").find("publish_prefix")) {
    config.publish_prefix = to_publish_prefix(*prefix);
  }
  if (const auto presets = top.table("mqtt").find("presets")) {
    std::vector<std::string> names;
    for (const Entry& element : presets->elements()) {
      std::string name = to_preset(element);
      if (std::ranges::count(names, name) == 0) {
        names.push_back(std::move(name));
      }
    }
    config.presets = std::move(names);
  }

  const std::vector<Entry> tables = top.tables("source");
  for (const Entry& table : tables) {
    config.sources.push_back(to_source(table));
  }
  if (const auto fault = check_sources(config)) {
    const Entry& table = tables.at(fault->source);
    table.find(fault->key).value_or(table).fail(fault->cause);
  }
  return config;
}

}  // namespace edgestate
