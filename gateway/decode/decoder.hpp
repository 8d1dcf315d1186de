#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/decode/command_topic.hpp"
#include "gateway/decode/decoding.hpp"
#include "gateway/decode/source_config.hpp"
#include "storage/live/settings.hpp"

namespace edgestate::decode {

/// Turns the messages of one source into updates.
class Decoder {
 public:
  virtual ~Decoder() = default;

  /// May throw `Rejection`.
  virtual Verdict decode(Decoding& message) = 0;
  /// Called once a second while the broker is connected, for a source that asks its devices for
  /// something. `context` has the time and the source's name and base, but no message.
  virtual void step(Decoding& /*context*/) {}
  /// While this is true, `step` is called ten times a second.
  virtual bool is_busy() const { return false; }
  /// Something the user could do to get more from this source, going by its messages so far.
  virtual std::string advice() const { return {}; }
  /// The topic is relative to the source's base. `name` is the device's id without the source's
  /// name.
  virtual std::optional<CommandTopic> command_topic(Levels /*name*/) const { return std::nullopt; }
};

/// A built-in layout of topics and payloads.
struct Preset {
  std::string_view name;
  /// The default for `base_topic`.
  std::string_view base;
  /// Under the base.
  std::vector<std::string_view> filters;
  /// For devices that publish under their own names, with no base. A `base_topic` turns them off.
  std::vector<std::string_view> root_filters;
  /// Under the base: more of its topics, which carry no state. They are not subscribed to, and
  /// yield to every other filter; they only stay off the list of topics that no source takes.
  std::vector<std::string_view> chatter;
  GroupOptions defaults;
  std::unique_ptr<Decoder> (*make)(const SourceConfig&) = nullptr;
};

template <typename Kind>
std::unique_ptr<Decoder> make_decoder(const SourceConfig& config) {
  if constexpr (std::is_constructible_v<Kind, const SourceConfig&>) {
    return std::make_unique<Kind>(config);
  } else {
    return std::make_unique<Kind>();
  }
}

inline Verdict not_state() {
  return ignored("the topic is not one that carries state");
}

inline Verdict command_to_device() {
  return ignored("the topic carries commands to the device");
}

/// For other software's topics, which a filter that starts with a wildcard cannot help matching.
inline Verdict look_alike() {
  return {Verdict::Kind::unclaimed, "the topic only resembles those of this source"};
}

inline Verdict not_an_object() {
  return ignored("the payload is not a JSON object");
}

inline Verdict empty_payload() {
  return ignored("the payload is empty");
}

inline Verdict empty_level() {
  return ignored("the topic has an empty level");
}

}  // namespace edgestate::decode
