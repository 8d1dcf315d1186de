#include "gateway/decode/discovery/config_object.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "gateway/core/numbers.hpp"
#include "gateway/decode/verdict.hpp"

namespace edgestate::decode::discovery {
namespace {

using Abbreviations = std::unordered_map<std::string_view, std::string_view>;

std::string long_key(std::string_view key) {
  static const Abbreviations keys = {
      {"cmps", "components"},
      {"p", "platform"},
      {"o", "origin"},
      {"e", "encoding"},
      {"dev", "device"},
      {"dev_cla", "device_class"},
      {"uniq_id", "unique_id"},
      {"unit_of_meas", "unit_of_measurement"},
      {"exp_aft", "expire_after"},
      {"off_dly", "off_delay"},
      {"migr_discvry", "migrate_discovery"},
      {"hum_stat_t", "target_humidity_state_topic"},
      {"hum_state_tpl", "target_humidity_state_template"},
      {"ids", "identifiers"},
      {"cns", "connections"},
      {"mf", "manufacturer"},
      {"mdl", "model"},
      {"sa", "suggested_area"},
  };
  // The other keys are shortened word by word.
  static const Abbreviations words = {
      {"t", "topic"},         {"tpl", "template"},     {"stat", "state"},
      {"val", "value"},       {"pl", "payload"},       {"avty", "availability"},
      {"avail", "available"}, {"attr", "attributes"},  {"bri", "brightness"},
      {"clr", "color"},       {"temp", "temperature"}, {"curr", "current"},
      {"hum", "humidity"},    {"pct", "percentage"},   {"pr", "preset"},
      {"pos", "position"},    {"act", "action"},       {"clsd", "closed"},
      {"jam", "jammed"},
  };
  if (const auto found = keys.find(key); found != keys.end()) {
    return std::string(found->second);
  }
  std::string expanded;
  for (std::size_t start = 0; start <= key.size();) {
    const std::string_view word = key.substr(start, key.find('_', start) - start);
    const auto found = words.find(word);
    const bool stays = found == words.end() || (word == "temp" && expanded == "color");
    expanded += start > 0 ? "_" : "";
    expanded += stays ? word : found->second;
    start += word.size() + 1;
  }
  return expanded;
}

}  // namespace

std::string scalar_text(Json value) {
  if (const std::optional<std::string_view> text = value.text()) {
    return std::string(*text);
  }
  std::string json;
  if (const std::optional<Value> scalar = value.scalar()) {
    append_json(json, *scalar);
  } else if (value && !value.is_null()) {
    throw Rejection("the config has a list or an object where text belongs");
  }
  return json;
}

ConfigObject::ConfigObject(Json object) {
  if (object && !object.is_object()) {
    throw Rejection("the config, or a part of it that must be, is not a JSON object");
  }
  object.for_each_member([this](std::string_view key, const Json& value) {
    if (!value.is_null()) {
      members_[long_key(key)] = value;
    }
  });
}

void ConfigObject::inherit(const ConfigObject& other, std::string_view key) {
  if (const Json value = other[key]) {
    members_.emplace(key, value);
  }
}

Json ConfigObject::operator[](std::string_view key) const {
  const auto found = members_.find(key);
  return found != members_.end() ? found->second : Json{};
}

std::string ConfigObject::text(std::string_view key, std::string_view usual) const {
  const Json value = (*this)[key];
  return value ? scalar_text(value) : std::string(usual);
}

std::string ConfigObject::first_text(std::initializer_list<std::string_view> keys) const {
  for (const std::string_view key : keys) {
    if (std::string found = text(key); !found.empty()) {
      return found;
    }
  }
  return {};
}

std::uint32_t ConfigObject::seconds(std::string_view key) const {
  const double given = parse_number<double>(trim(text(key))).value_or(0);
  return given > 0 ? static_cast<std::uint32_t>(std::ceil(std::min(given, 1e9))) : 0;
}

std::string ConfigObject::expand(std::string topic) const {
  if (topic.starts_with('~') && (*this)["~"]) {
    topic.replace(0, 1, text("~"));
  } else if (topic.ends_with('~') && (*this)["~"]) {
    topic.replace(topic.size() - 1, 1, text("~"));
  }
  return topic;
}

bool ConfigObject::names_topic_under(std::string_view prefix) const {
  return std::ranges::any_of(members_, [&](const auto& member) {
    const std::optional<std::string_view> topic = member.second.text();
    return member.first.ends_with("topic") && topic &&
           expand(std::string(*topic)).starts_with(prefix);
  });
}

}  // namespace edgestate::decode::discovery
