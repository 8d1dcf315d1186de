#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "gateway/decode/discovery/entity.hpp"
#include "gateway/decode/json.hpp"
#include "gateway/decode/topic.hpp"

namespace edgestate::decode::discovery {

/// What one config message says.
struct Config {
  enum class Kind : std::uint8_t {
    /// These entities take the place of those that its topic had.
    replaces,
    /// A config on another topic may take over the entities of this one.
    migrates,
    /// An edgestate gateway published the config, so it is ignored.
    from_edgestate,
  };

  Kind kind = Kind::replaces;
  /// The device's id without the source's name.
  std::string device;
  Entities entities;
};

/// `levels` are <component>/[<node>/]<object>. `own_topics` is the gateway's prefix with its
/// slash. Throws `Rejection`.
Config read_config(Levels levels, Json payload, std::string_view own_topics);

}  // namespace edgestate::decode::discovery
