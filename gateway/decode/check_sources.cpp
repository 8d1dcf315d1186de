#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "gateway/core/text.hpp"
#include "gateway/decode/availability.hpp"
#include "gateway/decode/custom.hpp"
#include "gateway/decode/presets.hpp"
#include "gateway/decode/sources.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate {
namespace {

using decode::device_placeholder;
using decode::field_placeholder;
using MaybeFault = std::optional<SourceFault>;

/// Leaves room for the presets among the 255 sources that the store can hold.
constexpr std::size_t max_sources = 200;
constexpr std::size_t max_source_name_bytes = 64;
constexpr std::size_t max_filter_bytes = 1024;
/// The most that may follow a source's name in an id.
constexpr std::size_t max_id_part_bytes = limits::name_bytes - max_source_name_bytes - 2;

MaybeFault fault_in(std::string_view key, std::string cause) {
  return SourceFault{0, std::string(key), std::move(cause)};
}

std::ptrdiff_t count_levels(std::string_view topic, std::string_view level) {
  return std::ranges::count(decode::split_levels(topic), level);
}

MaybeFault check_topic_text(std::string_view key, std::string_view topic) {
  if (topic.size() > max_filter_bytes) {
    return fault_in(key, fmt::format("{} is longer than {} bytes", key, max_filter_bytes));
  }
  if (!is_topic_text(topic)) {
    return fault_in(
        key,
        fmt::format("{} holds a control character or a noncharacter, which brokers refuse", key));
  }
  if (topic.starts_with("$share/")) {
    return fault_in(key, "a shared subscription would give the gateway only some of the messages");
  }
  return std::nullopt;
}

MaybeFault check_template(std::string_view key, std::string_view topic) {
  const std::vector<std::string_view> levels = decode::split_levels(topic);
  for (const std::string_view& level : levels) {
    if (level == device_placeholder || level == field_placeholder || level == "+" ||
        (level == "#" && &level == &levels.back())) {
      continue;
    }
    if (level.find_first_of("{}") != std::string_view::npos) {
      return fault_in(key,
                      fmt::format("\"{}\" in {} is no placeholder: write {} or {} as a whole level",
                                  printable(level), key, device_placeholder, field_placeholder));
    }
    if (level.find_first_of("+#") != std::string_view::npos) {
      return fault_in(key, fmt::format("in {}, + and # must be whole levels, and # the last", key));
    }
  }
  return check_topic_text(key, topic);
}

/// An availability or command topic.
MaybeFault check_side_topic(std::string_view key, const std::string& topic,
                            const SourceConfig& source) {
  if (topic.empty()) {
    return std::nullopt;
  }
  if (MaybeFault fault = check_template(key, topic)) {
    return fault;
  }
  const auto wanted = static_cast<std::ptrdiff_t>(decode::name_parts(source));
  const std::ptrdiff_t given = count_levels(topic, device_placeholder);
  const bool is_bridge = key == "availability_topic" && given < wanted;
  if (given != wanted && !is_bridge) {
    return fault_in(key, fmt::format("{} needs one {} for each part of a device's name, here {}",
                                     key, device_placeholder, wanted));
  }
  if (count_levels(topic, field_placeholder) > 0) {
    return fault_in(key, fmt::format("{} cannot hold {}", key, field_placeholder));
  }
  if (decode::filter_of(topic) == decode::filter_of(source.topic)) {
    return fault_in(key, fmt::format("{} matches all that topic does, which leaves no state", key));
  }
  return std::nullopt;
}

MaybeFault check_naming(const SourceConfig& source) {
  const bool messages_name_it = decode::name_parts(source) > 0;
  if (source.device.empty() && !messages_name_it) {
    return fault_in("topic",
                    "nothing names the device: put {device} in topic, or set device_key or device");
  }
  if (source.device.empty()) {
    return std::nullopt;
  }
  if (messages_name_it) {
    return fault_in(
        "device",
        "device names the source's only device: leave it out, or else {device} and device_key");
  }
  if (source.device.size() > max_id_part_bytes || printable(source.device) != source.device ||
      decode::has_empty_level(decode::split_levels(source.device))) {
    return fault_in("device", fmt::format("device is a name such as \"boiler\": at most {} bytes, "
                                          "with no control character or empty level",
                                          max_id_part_bytes));
  }
  return std::nullopt;
}

MaybeFault check_availability_keys(const SourceConfig& source) {
  if (!source.availability_key.empty() && source.availability_topic.empty()) {
    return fault_in("availability_key",
                    "availability_key needs an availability_topic, in a source without a preset");
  }
  const decode::AvailabilityWords online({.online_words = source.online_words});
  for (const std::string& word : source.offline_words) {
    if (online.of(word, Evidence::none) != Evidence::none) {
      return fault_in("offline_words",
                      fmt::format("\"{}\" is in online_words too; keep one", printable(word)));
    }
  }
  const std::string& bridge = source.bridge_topic;
  if (bridge.find_first_of("+#{}") != std::string::npos || bridge.size() > max_id_part_bytes) {
    return fault_in(
        "bridge_topic",
        fmt::format(
            "bridge_topic is one topic of at most {} bytes, with no wildcard or placeholder",
            max_id_part_bytes));
  }
  if (!bridge.empty() && (bridge == source.topic || bridge == source.availability_topic)) {
    return fault_in("bridge_topic", "bridge_topic must differ from the source's other topics");
  }
  return check_topic_text("bridge_topic", bridge);
}

MaybeFault check_custom(const SourceConfig& source) {
  if (source.topic.empty()) {
    return fault_in("topic", "a source needs a preset, or a topic such as \"farm/{device}/data\"");
  }
  if (source.name.empty()) {
    return fault_in("name",
                    "a source with a topic needs a name, which its devices' ids start with");
  }
  if (!source.base_topic.empty()) {
    return fault_in("base_topic", "base_topic is for presets: write the whole filter in topic");
  }
  if (MaybeFault fault = check_template("topic", source.topic)) {
    return fault;
  }
  if (MaybeFault fault = check_naming(source)) {
    return fault;
  }
  if (const auto& items = source.items) {
    if (items->key.empty() || items->name.empty() || items->value.empty()) {
      return fault_in("items", "items needs a key, and its name and value cannot be empty");
    }
    if (count_levels(source.topic, field_placeholder) > 0) {
      return fault_in("items", "items and {field} both name the fields: use one of them");
    }
  }
  if (MaybeFault fault =
          check_side_topic("availability_topic", source.availability_topic, source)) {
    return fault;
  }
  if (source.command_topic.find_first_of("+#") != std::string::npos) {
    return fault_in("command_topic", "command_topic is published to, so it cannot hold + or #");
  }
  return check_side_topic("command_topic", source.command_topic, source);
}

MaybeFault check_preset_source(const SourceConfig& source) {
  if (decode::find_preset(source.preset) == nullptr) {
    return fault_in("preset",
                    fmt::format("there is no preset \"{}\"; the presets are {}",
                                printable(source.preset), fmt::join(preset_names(), ", ")));
  }
  const std::pair<std::string_view, bool> layout_keys[] = {
      {"topic", !source.topic.empty()},
      {"availability_topic", !source.availability_topic.empty()},
      {"command_topic", !source.command_topic.empty()},
      {"device", !source.device.empty()},
      {"device_key", !source.device_key.empty()},
      {"time_key", !source.time_key.empty()},
      {"root", !source.root.empty()},
      {"items", source.items.has_value()},
  };
  for (const auto& [key, given] : layout_keys) {
    if (given) {
      return fault_in(key, fmt::format("{} is for sources without a preset; base_topic moves a "
                                       "preset's topics",
                                       key));
    }
  }
  if (source.base_topic.find_first_of("+#{}") != std::string::npos) {
    return fault_in("base_topic", "base_topic is a fixed prefix, with no wildcard or placeholder");
  }
  return check_topic_text("base_topic", source.base_topic);
}

MaybeFault check_source(const SourceConfig& source) {
  if (source.name.size() > max_source_name_bytes || source.name.find('/') != std::string::npos ||
      printable(source.name) != source.name) {
    return fault_in("name", fmt::format("name is the first segment of ids: at most {} bytes, with "
                                        "no / or control character",
                                        max_source_name_bytes));
  }
  if (source.attributes && source.preset != "discovery") {
    return fault_in("attributes", "attributes is only for the preset discovery");
  }
  if (source.max_entities != SourceConfig{}.max_entities && source.preset != "discovery") {
    return fault_in("max_entities", "max_entities is only for the preset discovery");
  }
  if (source.tyre_sensors && source.preset != "rtl_433") {
    return fault_in("tyre_sensors", "tyre_sensors is only for the preset rtl_433");
  }
  if (source.request_state && !decode::is_one_of(source.preset, "shelly", "sparkplug", "victron")) {
    return fault_in(
        "request_state",
        "request_state, or request_rebirth, is only for the presets shelly, sparkplug and victron");
  }
  for (const std::string& text : source.no_reading) {
    if (text.starts_with('[') || text.starts_with('{')) {
      return fault_in("no_reading", "no_reading takes numbers, strings and booleans");
    }
  }
  if (MaybeFault fault = check_availability_keys(source)) {
    return fault;
  }
  return source.preset.empty() ? check_custom(source) : check_preset_source(source);
}

}  // namespace

std::optional<SourceFault> check_sources(const SourcesConfig& config) {
  if (config.sources.size() > max_sources) {
    return SourceFault{max_sources, "name", fmt::format("there are over {} sources", max_sources)};
  }
  for (std::size_t i = 0; i < config.sources.size(); ++i) {
    if (MaybeFault fault = check_source(config.sources[i])) {
      fault->source = i;
      return fault;
    }
  }
  return std::nullopt;
}

}  // namespace edgestate
