#include "gateway/decode/discovery/config.hpp"

#include <algorithm>
#include <map>

#include "gateway/core/text.hpp"
#include "gateway/decode/discovery/config_object.hpp"
#include "gateway/decode/verdict.hpp"
#include "gateway/decode/words.hpp"
#include "storage/live/settings.hpp"

namespace edgestate::decode::discovery {
namespace {

constexpr std::size_t max_availability_topics = 32;
/// What a device config shares is copied for each entity, so the copies need a bound.
constexpr std::size_t max_text_bytes = 4 * limits::note_bytes;

std::string as_word(std::string_view text) {
  return lower_case(trim(text));
}

/// Works out the topics that one entity reads, and how.
class InputReader {
 public:
  InputReader(const ConfigObject& config, std::vector<Input>& inputs)
      : config_(config), inputs_(inputs) {}

  void read(std::string_view component) {
    if (!spells(config_.text("encoding", "utf-8"), {"utf-8", "utf8", "utf_8"}) ||
        !add_fields(component)) {
      return;
    }
    add({.form = Form::attributes,
         .part = ".attributes",
         .topic = config_.text("json_attributes_topic"),
         .template_text = config_.text("json_attributes_template")});
    add_availability();
  }

 private:
  /// Returns false for a component that has no state.
  bool add_fields(std::string_view component) {
    const std::string schema = component == "light" ? as_word(config_.text("schema")) : "";
    if (is_one_of(component, "sensor", "number")) {
      add_state(unit().empty() ? Form::value : Form::number);
    } else if (is_one_of(component, "select", "text", "alarm_control_panel")) {
      add_state(Form::text);
    } else if (component == "binary_sensor") {
      add_state(Form::on_off, on_off_words());
    } else if (is_one_of(component, "switch", "siren")) {
      const std::vector<std::string> usual = on_off_words();
      add_state(Form::on_off, {word("state_on", usual[0]), word("state_off", usual[1])},
                component == "siren" ? "state_value_template" : "");
    } else if (schema == "json" || component == "vacuum") {
      add({.form = schema == "json" ? Form::light_object : Form::vacuum_object,
           .topic = config_.text("state_topic")});
    } else if (schema == "template") {
      add_template_light();
    } else if (is_one_of(component, "light", "fan", "humidifier")) {
      add_state(Form::on_off, on_off_words(), "state_value_template");
      add_parts({"brightness", "color_temp", "percentage", "preset_mode", "mode", "target_humidity",
                 "current_humidity"});
    } else if (is_one_of(component, "cover", "valve")) {
      add_state(Form::cover, state_words(Form::cover, "state_"));
      add_parts({"position", "tilt_status"});
    } else if (component == "lock") {
      add_state(Form::lock, state_words(Form::lock, "state_"));
    } else if (is_one_of(component, "climate", "water_heater")) {
      add_parts({"mode", "action", "temperature", "current_temperature", "current_humidity",
                 "fan_mode", "preset_mode"},
                "value_template");
    } else if (component == "device_tracker") {
      add_state(Form::tracker, state_words(Form::tracker, "payload_"));
    } else {
      return false;
    }
    return true;
  }

  void add(Input input) {
    input.topic = config_.expand(std::move(input.topic));
    if (!input.topic.empty()) {
      inputs_.push_back(std::move(input));
    }
  }

  /// Some firmware sends a space for no unit.
  std::string unit() const { return std::string(trim(config_.text("unit_of_measurement"))); }

  void add_state(Form form, std::vector<std::string> words = {}, std::string_view first_key = {}) {
    add({.form = form,
         .topic = config_.text("state_topic"),
         .template_text = config_.first_text({first_key, "value_template"}),
         .unit = unit(),
         .words = std::move(words)});
  }

  void add_parts(std::initializer_list<std::string> parts, std::string_view last_key = {}) {
    const std::string scale = as_word(config_.text("temperature_unit"));
    const std::string degrees = scale.ends_with('c') ? "°C" : scale.ends_with('f') ? "°F" : "";
    for (const std::string& part : parts) {
      add({.part = '.' + part,
           .topic = config_.first_text({part + "_state_topic", part + "_topic"}),
           .template_text = config_.first_text(
               {part + "_state_template", part + "_value_template", part + "_template", last_key}),
           .unit = part.ends_with("temperature") ? degrees : ""});
    }
  }

  void add_template_light() {
    const std::string topic = config_.text("state_topic");
    add({.form = Form::on_off,
         .topic = topic,
         .template_text = config_.text("state_template"),
         .words = {"on", "off"}});
    for (const std::string part : {"brightness", "color_temp"}) {
      if (std::string text = config_.text(part + "_template"); !text.empty()) {
        add({.part = '.' + part, .topic = topic, .template_text = std::move(text)});
      }
    }
  }

  void add_availability() {
    std::size_t count = 0;
    const auto add_from = [&](const ConfigObject& object, std::string_view topic_key,
                              std::string_view template_key) {
      add({.form = Form::availability,
           .topic = object.text(topic_key),
           .template_text = object.text(template_key),
           .words = {as_word(object.text("payload_available", "online")),
                     as_word(object.text("payload_not_available", "offline"))}});
    };
    const auto add_item = [&](Json item) {
      if (++count > max_availability_topics) {
        throw Rejection("an entity has over 32 availability topics", Verdict::Kind::over_limit);
      }
      add_from(ConfigObject(item), "topic", "value_template");
    };
    add_from(config_, "availability_topic", "availability_template");
    if (const Json list = config_["availability"]; list.is_array()) {
      list.for_each_element(add_item);
    } else {
      add_item(list);
    }
  }

  std::string word(std::string_view key, std::string_view usual) const {
    return as_word(config_.text(key, usual));
  }

  std::vector<std::string> on_off_words() const {
    return {word("payload_on", "on"), word("payload_off", "off")};
  }

  std::vector<std::string> state_words(Form form, const std::string& key_prefix) const {
    std::vector<std::string> words;
    for (const std::string_view state : states_of(form)) {
      words.push_back(word(key_prefix + std::string(state), state));
    }
    return words;
  }

  const ConfigObject& config_;
  std::vector<Input>& inputs_;
};

Entity read_entity(Address address, const ConfigObject& config, const DeviceInfo& info) {
  Entity entity{.address = std::move(address),
                .unique_id = config.text("unique_id"),
                .info = info,
                .expire_after = config.seconds("expire_after"),
                .is_battery = as_word(config.text("device_class")) == "battery"};
  if (entity.address.component == "binary_sensor") {
    entity.off_delay = config.seconds("off_delay");
  }
  if (const std::string mode = as_word(config.text("availability_mode")); mode == "all") {
    entity.availability_mode = AvailabilityMode::all;
  } else if (mode == "any") {
    entity.availability_mode = AvailabilityMode::any;
  }
  InputReader(config, entity.inputs).read(entity.address.component);
  return entity;
}

/// Absent if the list is shorter.
Json element_at(Json list, std::size_t index) {
  Json found;
  std::size_t place = 0;
  list.for_each_element([&](Json element) { found = place++ == index ? element : found; });
  return found;
}

std::string identifier_of(const ConfigObject& device) {
  const Json identifiers = device["identifiers"];
  const std::string first =
      scalar_text(identifiers.is_array() ? element_at(identifiers, 0) : identifiers);
  return first.empty() ? scalar_text(element_at(element_at(device["connections"], 0), 1)) : first;
}

std::size_t text_bytes(const Entity& entity) {
  const DeviceInfo& info = entity.info;
  std::size_t bytes = sizeof entity + entity.address.device_topic.size() +
                      entity.address.node.size() + info.name.size() + info.area.size() +
                      info.model.size() + info.manufacturer.size();
  for (const Input& input : entity.inputs) {
    bytes += sizeof input + input.topic.size() + input.template_text.size();
    for (const std::string& word : input.words) {
      bytes += word.size();
    }
  }
  return bytes;
}

void read_components(const ConfigObject& top, Address address, const DeviceInfo& info,
                     std::string_view own_topics, Config& config) {
  if (!top["components"].is_object()) {
    throw Rejection("the device config has no object of components");
  }
  std::map<std::string_view, Json> members;
  top["components"].for_each_member(
      [&](std::string_view key, Json value) { members[key] = value; });
  std::size_t bytes = 0;
  for (const auto& [key, value] : members) {
    ConfigObject member(value);
    address.component = member.text("platform");
    address.object = key;
    if (address.component.empty()) {
      throw Rejection("a component of the device config has no platform");
    }
    if (member.size() == 1) {
      continue;
    }
    for (const std::string_view shared :
         {"~", "state_topic", "encoding", "availability", "availability_mode", "availability_topic",
          "availability_template", "payload_available", "payload_not_available"}) {
      member.inherit(top, shared);
    }
    bytes += text_bytes(config.entities.emplace_back(read_entity(address, member, info)));
    if (bytes > max_text_bytes) {
      throw Rejection("the device config's entities take over 4 MiB", Verdict::Kind::over_limit);
    }
    if (member.names_topic_under(own_topics)) {
      config.kind = Config::Kind::from_edgestate;
    }
  }
}

}  // namespace

Config read_config(Levels levels, Json payload, std::string_view own_topics) {
  if (!payload) {
    throw Rejection("the config is not valid JSON");
  }
  const ConfigObject top(payload);
  if (top["migrate_discovery"].is_true()) {
    return {Config::Kind::migrates};
  }
  if (top["origin"]["name"].text() == "edgestate" || top.names_topic_under(own_topics)) {
    return {Config::Kind::from_edgestate};
  }
  Address address{.component = std::string(levels.front()),
                  .node = std::string(levels.size() > 2 ? levels[1] : ""),
                  .object = std::string(levels.back())};
  const ConfigObject device(top["device"]);
  DeviceInfo info{.name = device.text("name"),
                  .area = device.text("suggested_area"),
                  .model = device.text("model"),
                  .manufacturer = device.text("manufacturer")};
  Config config{.device = identifier_of(device)};
  if (config.device.empty() && address.node.empty()) {
    config.device = address.object;
    info.name = top.text("name", info.name);
  } else if (config.device.empty()) {
    config.device = address.node;
  }
  if (address.component == "device") {
    address.device_topic = text_of(levels);
    read_components(top, address, info, own_topics, config);
  } else {
    config.entities.push_back(read_entity(address, top, info));
  }
  for (const Entity& entity : config.entities) {
    for (const Input& input : entity.inputs) {
      if (input.topic.starts_with(own_topics)) {
        config.kind = Config::Kind::from_edgestate;
      }
    }
  }
  return config;
}

}  // namespace edgestate::decode::discovery
