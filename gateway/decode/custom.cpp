#include "gateway/decode/custom.hpp"

#include <algorithm>
#include <vector>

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

Evidence custom_availability(std::string_view word) {
  if (spells(word, {"true", "1"})) {
    return Evidence::online;
  }
  return spells(word, {"false", "0"}) ? Evidence::offline : availability_of(word);
}

class CustomDecoder : public Decoder {
 public:
  explicit CustomDecoder(const SourceConfig& config)
      : config_(config),
        device_levels_(positions_of(device_placeholder, config.topic)),
        field_levels_(positions_of(field_placeholder, config.topic)),
        availability_levels_(positions_of(device_placeholder, config.availability_topic)) {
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
    const auto& positions = filter == state_filter ? device_levels_ : availability_levels_;
    if (any_empty(message.levels(), positions)) {
      return empty_level();
    }
    for (const std::size_t at : positions) {
      message.extend_id(message.levels()[at]);
    }
    if (filter == availability_filter) {
      return message.submit_availability(custom_availability(message.payload().word()),
                                         {.creates = true});
    }
    return any_empty(message.levels(), field_levels_) ? empty_level() : decode_state(message);
  }

  std::optional<CommandTopic> command_topic(Levels name) const override {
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
  Verdict decode_state(Decoding& message) {
    Payload& payload = message.payload();
    const std::string_view field = topic_field(message);
    if (payload.empty() && config_.device_key.empty()) {
      if (field.empty()) {
        return message.submit({.evidence = Evidence::removal});
      }
      message.fields().set(field, std::nullopt);
      return message.submit();
    }

    const bool is_plain_value = !field.empty() && config_.root.empty() && unstored_.empty();
    const Json top = is_plain_value ? payload.json() : payload.json_unless_damaged();
    if ((!config_.device_key.empty() || !config_.root.empty()) && !top.is_object()) {
      return not_an_object();
    }
    if (!config_.device_key.empty()) {
      const auto name = top.at_flattened(config_.device_key).as_name(buffer_);
      if (!name) {
        return ignored("the payload has no string or integer under the source's device_key");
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
      message.fields().add_bare(field.empty() ? "value" : field, body, payload.bytes());
    }
    drop_unstored(message.fields(), field);
    add_items(message.fields(), body);
    return message.submit();
  }

  /// The field that the topic names; empty if it names none.
  std::string_view topic_field(Decoding& message) {
    buffer_.clear();
    for (const std::size_t at : field_levels_) {
      buffer_ += buffer_.empty() ? "" : ".";
      buffer_ += message.levels()[at];
    }
    return message.fields().keep(buffer_);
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
  /// The keys that say something other than a reading, counted from `root`.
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

std::unique_ptr<Decoder> make_custom_decoder(const SourceConfig& config) {
  return std::make_unique<CustomDecoder>(config);
}

}  // namespace edgestate::decode
