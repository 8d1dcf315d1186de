#include <algorithm>

#include "gateway/decode/presets.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {
namespace {

/// Homie 4 under its own base, less the binary map and the topics meant for Home Assistant.
class ValetudoDecoder : public Decoder {
 public:
  explicit ValetudoDecoder(const SourceConfig& config)
      : homie_(find_preset("homie")->make(config)) {}

  Verdict decode(Decoding& message) override {
    const bool is_other = std::ranges::any_of(
        message.levels().subspan(1),
        [](std::string_view level) { return is_one_of(level, "MapData", "hass"); });
    return is_other ? not_state() : homie_->decode(message);
  }

 private:
  std::unique_ptr<Decoder> homie_;
};

}  // namespace

Preset valetudo_preset() {
  return {.name = "valetudo",
          .base = "valetudo",
          .filters = {"#"},
          .defaults = {.ttl = Ttl::while_online()},
          .make = make_decoder<ValetudoDecoder>};
}

}  // namespace edgestate::decode
