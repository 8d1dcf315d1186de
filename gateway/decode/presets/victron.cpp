#include <fmt/core.h>

#include <map>

#include "gateway/core/text.hpp"
#include "gateway/decode/presets.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {
namespace {

/// Venus OS: N/<portal>/<service>/<instance>/<path...>
class VictronDecoder : public Decoder {
 public:
  explicit VictronDecoder(const SourceConfig& config) : asks_(config.request_state) {}

  Verdict decode(Decoding& message) override {
    const Levels levels = message.levels();
    if (has_empty_level(levels)) {
      return empty_level();
    }
    if (levels.size() < 4 || levels[1] == "settings") {
      return not_state();
    }
    message.extend_id(text_of(levels.first(3)));
    if (message.payload().empty()) {
      const std::optional<DeviceView> device = message.find(message.id());
      return device ? message.submit({.evidence = Evidence::offline}) : empty_payload();
    }
    const Json value = message.payload().json_unless_damaged()["value"];
    if (!value) {
      return ignored("the payload is not a JSON object with a value");
    }
    if (portals_.size() < most_portals && is_topic_text(levels[0]) &&
        !portals_.contains(levels[0])) {
      portals_.emplace(levels[0], Portal{});
    }
    const std::string_view field = message.field_name(levels.subspan(3));
    if (is_one_of(field, "CustomName", "ProductName")) {
      DeviceInfo& info = message.description().info;
      (field == "CustomName" ? info.name : info.model) = value.text().value_or("");
    }
    message.fields().add(field, value);
    return message.submit();
  }

  /// Venus OS falls silent a minute after the last keep-alive.
  void step(Decoding& context) override {
    if (!asks_) {
      return;
    }
    const Environment& environment = context.environment();
    const BootTime now = context.arrived();
    for (auto& [name, portal] : portals_) {
      const bool after_gap = portal.outages != environment.outages;
      if (!after_gap && now < portal.kept_alive + std::chrono::seconds{30}) {
        continue;
      }
      const bool wants_all = after_gap || now >= portal.asked_for_all + std::chrono::minutes{5};
      portal = {environment.outages, now, wants_all ? now : portal.asked_for_all};
      environment.effects.publish(
          {.topic = fmt::format("{}R/{}/keepalive", parent_of(context.routing().base), name),
           .payload = wants_all ? "" : R"({"keepalive-options":["suppress-republish"]})"});
    }
  }

  std::string advice() const override {
    if (asks_ || portals_.empty()) {
      return {};
    }
    return "Venus OS falls silent a minute after the last keep-alive. Unless something else sends "
           "them, set request_state = true on the source.";
  }

 private:
  static constexpr std::size_t most_portals = 64;

  struct Portal {
    /// The count of outages at the last keep-alive; none before the first.
    std::optional<std::uint64_t> outages;
    BootTime kept_alive;
    BootTime asked_for_all;
  };

  /// "venus/" for "venus/N/": requests go beside the notifications, under any prefix of a bridge.
  static std::string_view parent_of(std::string_view base) {
    base.remove_suffix(1);
    return base.substr(0, base.rfind('/') + 1);
  }

  bool asks_;
  std::map<std::string, Portal, std::less<>> portals_;
};

}  // namespace

Preset victron_preset() {
  return {.name = "victron",
          .base = "N",
          .filters = {"#"},
          .defaults = {.ttl = Ttl::learned(std::chrono::minutes{15}),
                       // An alarm is a code, whatever it is named after.
                       .units = {{"Alarms.*", ""},
                                 {"*Voltage", "V"},
                                 {"*Current", "A"},
                                 {"*.Power", "W"},
                                 {"Soc", "%"},
                                 {"*.Soc", "%"},
                                 {"*Temperature", "°C"}}},
          .make = make_decoder<VictronDecoder>};
}

}  // namespace edgestate::decode
