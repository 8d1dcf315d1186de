#include "gateway/decode/presets/sparkplug/rebirths.hpp"

#include <fmt/core.h>

#include <chrono>
#include <utility>
#include <vector>

#include "gateway/core/numbers.hpp"
#include "gateway/core/text.hpp"
#include "gateway/decode/presets/sparkplug/wire.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode::sparkplug {
namespace {

constexpr std::string_view asked_note = "sparkplug/asked";
constexpr Duration rebirth_gap_for_a_node = std::chrono::minutes{1};
constexpr Duration rebirth_gap_for_all = std::chrono::milliseconds{100};

std::optional<BootTime> asked_at(Decoding& message, std::string_view node) {
  const auto time = parse_number<Duration::rep>(message.note_of(node, asked_note));
  return time ? std::optional(BootTime{Duration{*time}}) : std::nullopt;
}

}  // namespace

void Rebirths::step(Decoding& context) {
  const std::uint64_t outages = context.environment().outages;
  if (asking_after_ == outages && next_to_ask_.empty()) {
    return;
  }
  const std::string prefix = std::string(context.routing().source) + '/';
  if (std::exchange(asking_after_, outages) != outages) {
    next_to_ask_ = prefix;
    asking_since_ = context.arrived();
  }
  std::string id;
  context.environment().store.scan(next_to_ask_, context.arrived(), Scope::stored,
                                   [&id](const DeviceView& device) {
                                     id = device.id();
                                     return false;
                                   });
  const std::vector<std::string_view> segments = split_levels(id);
  if (!id.starts_with(prefix) || segments.size() < 3) {
    next_to_ask_ = id.starts_with(prefix) ? id : "";
    return;
  }
  const std::string node(text_of(Levels(segments).first(3)));
  const bool is_reborn = context.note_of(node, outages_note) == std::to_string(outages);
  if (is_reborn || asked_at(context, node) >= asking_since_ || ask(context, node)) {
    // No id holds this byte, so it comes after all the node's devices.
    next_to_ask_ = id == node ? node : node + "/\xFF";
  }
}

bool Rebirths::ask(Decoding& message, std::string_view node) {
  const BootTime now = message.arrived();
  const std::optional<BootTime> asked = asked_at(message, node);
  if ((last_asked_ && now - *last_asked_ < rebirth_gap_for_all) ||
      (asked && now - *asked < rebirth_gap_for_a_node)) {
    return false;
  }
  const std::string time = std::to_string(now.time_since_epoch().count());
  const NoteChange note{.key = asked_note, .bytes = time};
  const std::vector<std::string_view> segments = split_levels(node);
  // An id that came by HTTP can hold what no topic may.
  const bool is_topic = node.find_first_of("+#") == node.npos && is_topic_text(node);
  if (is_topic &&
      message.apply({.device = node, .evidence = Evidence::none, .notes = {&note, 1}}).applied()) {
    last_asked_ = now;
    const Environment& environment = message.environment();
    const std::string_view base = message.routing().base;
    environment.effects.publish(
        {.topic = fmt::format("{}{}/NCMD/{}", base.empty() ? "spBv1.0/" : base, segments[1],
                              segments[2]),
         .payload = rebirth_request(environment.clock.to_wall(now))});
  }
  return true;
}

}  // namespace edgestate::decode::sparkplug
