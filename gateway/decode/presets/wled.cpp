#include "gateway/decode/presets.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {
namespace {

/// wled/<name>/{g,c,status}
class WledDecoder : public Decoder {
 public:
  Verdict decode(Decoding& message) override {
    const Levels levels = message.levels();
    if (has_empty_level(levels)) {
      return empty_level();
    }
    if (levels.size() != 2 || !is_one_of(levels[1], "g", "c", "status")) {
      return not_state();
    }
    message.extend_id(levels[0]);
    if (levels[1] != "status") {
      return message.submit_value(levels[1] == "g" ? "brightness" : "color");
    }
    if (message.payload().empty()) {
      return message.submit({.evidence = Evidence::removal});
    }
    return message.submit_availability(message.words().of(message.payload().word()),
                                       {.creates = true});
  }
};

}  // namespace

Preset wled_preset() {
  return {.name = "wled",
          .base = "wled",
          .filters = {"#"},
          .defaults = {.ttl = Ttl::while_online()},
          .make = make_decoder<WledDecoder>};
}

}  // namespace edgestate::decode
