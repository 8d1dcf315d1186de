#include "gateway/decode/presets.hpp"

#include <algorithm>

namespace edgestate::decode {

// Each is defined in a file of its own under presets/.
Preset native_preset();

const std::vector<Preset>& presets() {
  static const std::vector<Preset> all = {
      native_preset(),
  };
  return all;
}

const Preset* find_preset(std::string_view name) {
  const auto found = std::ranges::find(presets(), name, &Preset::name);
  return found == presets().end() ? nullptr : &*found;
}

}  // namespace edgestate::decode
