#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "gateway/decode/decoder.hpp"

namespace edgestate::decode {

const std::vector<Preset>& presets();
/// Null if there is none of that name.
const Preset* find_preset(std::string_view name);

/// Adds the payload's fields as the native preset's state topic does.
void add_native_state(Decoding& message);

/// For radio receivers, which also hear neighbours and passers-by. Those devices must not fill the
/// store.
inline GroupOptions radio_defaults(std::vector<FieldUnit> units) {
  return {.ttl = Ttl::learned(std::chrono::hours{2}),
          .keep_stale = std::chrono::hours{24},
          .memory_share = 0.1,
          .units = std::move(units)};
}

}  // namespace edgestate::decode
