#include "gateway/decode/custom.hpp"

#include <algorithm>
#include <vector>

#include "gateway/decode/source_bridge.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {
namespace {

std::vector<std::size_t> positions_of(std::string_view placeholder, std::string_view topic) {
  const std::vector<std::string_view> levels = split_levels(topic);
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    if (levels[i] == placeholder) {
      positions.push_back(i);
    }
  }
  return positions;
}

bool any_empty(Levels levels, const std::vector<std::size_t>& positions) {
  return std::ranges::any_of(positions, [levels](std::size_t at) { return levels[at].empty(); });
}

std::string join_levels(Levels levels, const std::vector<std::size_t>& positions, char separator) {
  std::string joined;
  for (const std::size_t at : positions) {
    if (!joined.empty()) {
      joined += separator;
    }
    joined += levels[at];
  }
  return joined;
}

/// Where the levels that a # matches after {field} begin; none if the topic has no such #.
std::optional<std::size_t> field_tail_of(std::string_view topic) {
  const std::vector<std::string_view> levels = split_levels(topic);
  if (levels.back() != "#" || std::ranges::count(levels, field_placeholder) == 0) {
    return std::nullopt;
  }
  return levels.size() - 1;
}

/// The parsed payload. What opens as an array of objects but is not JSON is damaged.
Json parse_batch(Payload& payload) {
  const std::string_view text = payload.word();
  const bool opens_batch = text.starts_with('[') && trim(text.substr(1)).starts_with('{');
  return payload.json_unless_damaged(opens_batch ? '[' : '{');
}

class CustomDecoder : public Decoder {
 public:
  explicit CustomDecoder(const SourceConfig& config)
      : config_(config),
        device_levels_(positions_of(device_placeholder, config.topic)),
        field_levels_(positions_of(field_placeholder, config.topic)),
        availability_levels_(positions_of(device_placeholder, config.availability_topic)),
        field_tail_(field_tail_of(config.topic)),
        has_bridge_(!config.availability_topic.empty() &&
                    availability_levels_.size() < name_parts(config)),
        takes_batches_(!config.device_key.empty() || !config.time_key.empty() ||
                       !config.root.empty()) {
    if (has_bridge_) {
      bridge_levels_ = device_levels_;
      bridge_levels_.resize(availability_levels_.size());
    }
    const std::string root_prefix = config.root.empty() ? "" : config.root + ".";
    for (const std::string& key : {config.device_key, config.time_key}) {
      if (!key.empty() && key.starts_with(root_prefix)) {
        unstored_.push_back(key.substr(root_prefix.size()));
      }
    }
    if (config.items) {
      unstored_.push_back(config.items->key);
    }
  }

  Verdict decode(Decoding& message) override {
    const std::size_t filter = message.routing().filter;
    if (filter == command_filter) {
      return command_to_device();
    }
    if (filter == availability_filter) {
      return decode_availability(message);
    }
    const Levels levels = message.levels();
    if (any_empty(levels, device_levels_) || any_empty(levels, field_levels_) ||
        has_empty_level(field_tail(levels))) {
      return empty_level();
    }
    name_device(message, device_levels_);
    return decode_state(message);
  }

  std::optional<CommandTopic> command_topic(Levels name) const override {
    if (!config_.device.empty()) {
      if (config_.command_topic.empty() || text_of(name) != config_.device) {
        return std::nullopt;
      }
      return CommandTopic{.topic = config_.command_topic};
    }
    const std::vector<std::string_view> levels = split_levels(config_.command_topic);
    auto parts = static_cast<std::size_t>(std::ranges::count(levels, device_placeholder));
    // Only a name from the payload can hold slashes of its own, and it is the last part.
    if (parts == 0 || name.size() < parts || (name.size() > parts && config_.device_key.empty())) {
      return std::nullopt;
    }
    std::string topic;
    for (const std::string_view level : levels) {
      if (level == device_placeholder) {
        const std::size_t taken = --parts == 0 ? name.size() : 1;
        topic += text_of(name.first(taken));
        name = name.subspan(taken);
      } else {
        topic += level;
      }
      topic += '/';
    }
    topic.pop_back();
    return CommandTopic{.topic = std::move(topic)};
  }

 private:
  void name_device(Decoding& message, const std::vector<std::size_t>& positions) const {
    if (!config_.device.empty()) {
      message.extend_id(config_.device);
    }
    for (const std::size_t at : positions) {
      message.extend_id(message.levels()[at]);
    }
  }

  /// A bridge is named by its {device} levels or, if it has none, by its topic.
  std::string_view bridge_of(Decoding& message, const std::vector<std::size_t>& positions) const {
    const std::string name = positions.empty() ? config_.availability_topic
                                               : join_levels(message.levels(), positions, '/');
    return message.bridge_id(name).substr(0, limits::name_bytes);
  }

  Verdict decode_availability(Decoding& message) const {
    if (any_empty(message.levels(), availability_levels_)) {
      return empty_level();
    }
    const Evidence word = message.words().in(message.payload(), config_.availability_key);
    if (has_bridge_) {
      return submit_declared_bridge(message, bridge_of(message, availability_levels_),
                                    config_.availability_topic, word);
    }
    name_device(message, availability_levels_);
    return message.submit_availability(word, {.creates = true});
  }

  Verdict decode_state(Decoding& message) {
    Payload& payload = message.payload();
    if (payload.empty() && config_.device_key.empty()) {
      const std::string_view field = topic_field(message);
      if (field.empty()) {
        return message.submit({.evidence = Evidence::removal});
      }
      message.fields().set(field, std::nullopt);
      return message.submit();
    }
    if (!takes_batches_) {
      return decode_value(message,
                          field_levels_.empty() ? payload.json_unless_damaged() : payload.json());
    }
    const Json top = parse_batch(payload);
    bool has_objects = false;
    top.for_each_element([&](Json element) { has_objects = has_objects || element.is_object(); });
    return has_objects ? decode_batch(message, top) : decode_value(message, top);
  }

  /// Each object is one message. A rejected one does not hold up the others, but gives the verdict,
  /// so that it is seen.
  Verdict decode_batch(Decoding& message, Json array) {
    std::optional<Verdict> verdict;
    array.for_each_element([&](Json element) {
      if (!element.is_object()) {
        return;
      }
      Verdict part;
      try {
        message.begin_part();
        name_device(message, device_levels_);
        part = decode_value(message, element);
      } catch (const Rejection& rejection) {
        part = rejection.verdict;
      }
      if (!verdict || (!verdict->rejected() && (part.applied() || part.rejected()))) {
        verdict = part;
      }
    });
    return verdict.value_or(not_an_object());
  }

  Verdict decode_value(Decoding& message, Json top) {
    const std::string_view field = topic_field(message);
    if ((!config_.device_key.empty() || !config_.root.empty()) && !top.is_object()) {
      return not_an_object();
    }
    if (!config_.device_key.empty()) {
      const auto name = top.at_flattened(config_.device_key).as_name(buffer_);
      if (!name) {
        return ignored("the payload has no string or integer under the source's device_key");
      }
      // A leading slash would give the device the id of a bridge.
      if (name->starts_with('/') && device_levels_.empty() &&
          (has_bridge_ || !config_.bridge_topic.empty())) {
        return ignored("the name under the source's device_key starts with a slash");
      }
      message.extend_id(*name);
    }
    const Json body = config_.root.empty() ? top : top.at_flattened(config_.root);
    if (!config_.root.empty() && (field.empty() ? !body.is_object() : !body)) {
      return ignored("the payload has no object under the source's root");
    }
    if (!config_.time_key.empty()) {
      // A misspelt time_key would otherwise make old readings look new, with nothing to show it.
      const Json time = top.at_flattened(config_.time_key);
      message.fields().set_time(time ? message.trust(time) : message.distrust());
    }
    if (field.empty() && body.is_object()) {
      message.fields().add_members(body);
    } else {
      message.fields().add_bare(field.empty() ? "value" : field, body, message.payload().bytes());
    }
    drop_unstored(message.fields(), field);
    add_items(message.fields(), body);
    Observation observation;
    if (has_bridge_) {
      observation.bridge = bridge_of(message, bridge_levels_);
    }
    return message.submit(observation);
  }

  Levels field_tail(Levels levels) const {
    return field_tail_ ? levels.subspan(*field_tail_) : Levels{};
  }

  /// The field that the topic names; empty if it names none.
  std::string_view topic_field(Decoding& message) const {
    std::string field = join_levels(message.levels(), field_levels_, '.');
    for (const std::string_view level : field_tail(message.levels())) {
      field += '.';
      field += level;
    }
    return message.fields().keep(field);
  }

  void drop_unstored(Fields& fields, std::string_view field) const {
    for (const std::string& key : unstored_) {
      const std::string_view name =
          field.empty() ? std::string_view(key) : fields.keep({field, ".", key});
      std::erase_if(fields.changes(), [name](const FieldChange& it) { return it.name == name; });
    }
  }

  void add_items(Fields& fields, Json body) {
    if (!config_.items) {
      return;
    }
    body.at_flattened(config_.items->key).for_each_element([&](Json item) {
      if (const auto name = item.at_flattened(config_.items->name).as_name(buffer_)) {
        fields.add(fields.keep(*name), item.at_flattened(config_.items->value));
      }
    });
  }

  const SourceConfig& config_;
  std::vector<std::size_t> device_levels_;
  std::vector<std::size_t> field_levels_;
  std::vector<std::size_t> availability_levels_;
  std::optional<std::size_t> field_tail_;
  /// The availability topic is a bridge's, and these levels of a state topic name that bridge.
  bool has_bridge_;
  std::vector<std::size_t> bridge_levels_;
  bool takes_batches_;
  /// The keys that give the device, the time or the items, and so are not stored. Relative to
  /// `root`.
  std::vector<std::string> unstored_;
  std::string buffer_;
};

}  // namespace

std::string filter_of(std::string_view topic_template) {
  std::string filter;
  for (const std::string_view level : split_levels(topic_template)) {
    filter += level == device_placeholder || level == field_placeholder ? "+" : level;
    filter += '/';
  }
  filter.pop_back();
  return filter;
}

std::size_t name_parts(const SourceConfig& config) {
  return positions_of(device_placeholder, config.topic).size() +
         (config.device_key.empty() ? 0 : 1);
}

std::unique_ptr<Decoder> make_custom_decoder(const SourceConfig& config) {
  return std::make_unique<CustomDecoder>(config);
}

}  // namespace edgestate::decode
