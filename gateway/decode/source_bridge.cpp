#include "gateway/decode/source_bridge.hpp"

#include <algorithm>
#include <string>

namespace edgestate::decode {
namespace {

constexpr std::string_view declared_by_note = "bridge/topic";
/// The store keeps a placeholder only if it has a note, or has announced something.
constexpr NoteChange keeps_placeholder{.key = "bridge/behind", .bytes = "", .durable = true};

}  // namespace

Verdict submit_declared_bridge(Decoding& message, std::string_view bridge, std::string_view topic,
                               Evidence word) {
  if (word == Evidence::none) {
    return message.submit_bridge_availability(bridge, word);
  }
  const NoteChange note{.key = declared_by_note, .bytes = topic, .durable = true};
  return message.apply(
      {.device = bridge, .evidence = word, .notes = {&note, 1}, .is_bridge = true});
}

Verdict decode_bridge_topic(Decoding& message) {
  const Routing& routing = message.routing();
  return submit_declared_bridge(message, routing.bridge, text_of(routing.levels),
                                message.words().in(message.payload()));
}

void put_behind_source_bridge(Decoding& message, std::string_view device) {
  const std::string_view source_bridge = message.routing().bridge;
  std::string outermost(device);
  for (std::size_t depth = 0; depth < limits::bridge_depth && outermost != source_bridge; ++depth) {
    const std::optional<DeviceView> stored = message.find(outermost);
    if (stored && !stored->facts().bridge.empty()) {
      outermost = stored->facts().bridge;
      continue;
    }
    const Observation behind{.device = outermost,
                             .evidence = Evidence::none,
                             .replayed = message.replayed(),
                             .notes = {&keeps_placeholder, depth > 0 ? 1U : 0U},
                             .bridge = source_bridge};
    message.environment().effects.observe(behind, message.arrived());
    return;
  }
}

void drop_undeclared_bridges(Decoding& context, const SourcePlan& plan) {
  for (const PlannedSource& source : plan.sources) {
    for (const std::string& id : context.ids_under(source.name() + '/')) {
      const std::string topic = context.note_of(id, declared_by_note);
      const auto declares = [&](const PlannedSource& other) {
        return other.bridge == id ||
               (other.name() == source.name() && other.config.availability_topic == topic);
      };
      if (!topic.empty() && std::ranges::none_of(plan.sources, declares)) {
        context.apply({.device = id, .evidence = Evidence::retraction});
      }
    }
  }
}

}  // namespace edgestate::decode
