#include "gateway/decode/router.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "gateway/core/text.hpp"
#include "gateway/decode/custom.hpp"
#include "gateway/decode/presets.hpp"
#include "gateway/decode/source_bridge.hpp"
#include "gateway/decode/source_plan.hpp"

namespace edgestate::decode {

struct RunningSource {
  explicit RunningSource(const PlannedSource& planned)
      : selection(planned.config),
        decoder(planned.preset != nullptr ? planned.preset->make(planned.config)
                                          : make_custom_decoder(planned.config)),
        stats{.name = planned.config.name.empty() ? planned.config.preset : planned.config.name,
              .preset = planned.config.preset} {}

  Selection selection;
  std::unique_ptr<Decoder> decoder;
  SourceStats stats;
  /// The device that last had a reading dropped for its time, and how many the source has had.
  std::string late_device;
  std::uint64_t late_readings = 0;
};

namespace {

template <typename Decode>
Verdict run_decoding(Decoding& decoding, const Message& message, const Routing& routing,
                     Decode decode) {
  Verdict verdict;
  decoding.begin(message, routing);
  try {
    verdict = decode();
  } catch (const Rejection& rejection) {
    verdict = rejection.verdict;
  }
  decoding.end();
  return verdict;
}

std::string advice_of(const RunningSource& source) {
  std::string advice = source.decoder->advice();
  if (source.late_readings > 0) {
    advice += fmt::format(
        "{}The clock of {} is behind, or it sent old messages: readings with too old a time were "
        "dropped ({} from this source). Give it a time server.",
        advice.empty() ? "" : " ", printable(source.late_device), source.late_readings);
  }
  return advice;
}

}  // namespace

struct Router::Impl {
  Impl(const SourcesConfig& config, const Environment& environment)
      : plan(config), own_topics(config.publish_prefix + "/"), decoding(environment) {}

  SourcePlan plan;
  std::string own_topics;
  /// In the order of the plan's.
  std::deque<RunningSource> sources;
  FilterTree filters;
  std::vector<std::string_view> levels;
  Decoding decoding;
  bool has_stepped = false;
  SourceConfig no_lists;
  Selection everything{no_lists};
};

Router::Router(const SourcesConfig& config, const Environment& environment, const Router* previous)
    : impl_(std::make_unique<Impl>(config, environment)) {
  for (const PlannedSource& planned : impl_->plan.sources) {
    impl_->sources.emplace_back(planned);
  }
  for (const Route& route : impl_->plan.routes) {
    impl_->filters.add(route.filter);
    if (route.subscribed) {
      impl_->sources[route.source].stats.filters.push_back(route.filter);
    }
  }
  if (previous == nullptr) {
    return;
  }
  for (RunningSource& source : impl_->sources) {
    for (const RunningSource& old : previous->impl_->sources) {
      if (old.stats.name == source.stats.name && old.stats.filters == source.stats.filters) {
        source.stats.messages = old.stats.messages;
        break;
      }
    }
  }
}

Router::~Router() = default;

Routed Router::take(const Message& message) {
  Impl& self = *impl_;
  if (message.topic.starts_with(self.own_topics)) {
    return {ignored("the topic is under the gateway's own publish_prefix")};
  }
  split_levels(message.topic, self.levels);
  const std::optional<std::size_t> match = self.filters.first_match(self.levels);
  if (!match) {
    return {{Verdict::Kind::unclaimed, "no source takes this topic"}};
  }
  const Route& first = self.plan.routes[*match];
  if (!first.is_shared) {
    return take_by(first, message);
  }
  Routed routed;
  for (const Route& route : self.plan.routes) {
    if (route.is_shared && route.filter == first.filter) {
      const Routed result = take_by(route, message);
      if (&route == &first || result.verdict.applied()) {
        routed = result;
      }
    }
  }
  return routed;
}

Routed Router::take_by(const Route& route, const Message& message) {
  Impl& self = *impl_;
  RunningSource& source = self.sources[route.source];
  ++source.stats.messages;
  const PlannedSource& planned = self.plan.sources[route.source];
  const Routing routing{.source = planned.id_prefix,
                        .selection = &source.selection,
                        .base = route.base_levels > 0 ? std::string_view(planned.base) : "",
                        .levels = Levels(self.levels).subspan(route.base_levels),
                        .filter = route.role,
                        .bridge = planned.bridge};
  const Verdict verdict = run_decoding(self.decoding, message, routing, [&] {
    if (!is_valid_utf8(message.topic)) {
      throw Rejection("the topic is not valid UTF-8");
    }
    if (route.is_bridge) {
      return decode_bridge_topic(self.decoding);
    }
    // "base/#" matches "base" too.
    if (route.chatter || routing.levels.empty()) {
      return not_state();
    }
    return source.decoder->decode(self.decoding);
  });
  const std::uint32_t late_readings = self.decoding.late_readings();
  if (late_readings > 0) {
    source.late_readings += late_readings;
    source.late_device = self.decoding.id();
  }
  return {verdict, source.stats.name, route.filter, self.decoding.distrusted_time(), late_readings};
}

void Router::step(BootTime now) {
  if (!std::exchange(impl_->has_stepped, true)) {
    run_decoding(impl_->decoding, {.arrived = now}, {}, [&] {
      drop_undeclared_bridges(impl_->decoding, impl_->plan);
      return Verdict{};
    });
  }
  for (std::size_t i = 0; i < impl_->sources.size(); ++i) {
    const PlannedSource& planned = impl_->plan.sources[i];
    RunningSource& source = impl_->sources[i];
    const Routing routing{planned.id_prefix, &source.selection, planned.base};
    run_decoding(impl_->decoding, {.arrived = now}, routing, [&] {
      source.decoder->step(impl_->decoding);
      return Verdict{};
    });
  }
}

Verdict Router::patch(std::string_view id, std::string_view body, BootTime now) {
  Decoding& decoding = impl_->decoding;
  const Message message{.payload = body, .arrived = now};
  return run_decoding(decoding, message, {.selection = &impl_->everything}, [&] {
    if (!is_valid_utf8(id)) {
      throw Rejection("the id is not valid UTF-8");
    }
    if (const std::size_t slash = id.find("//"); slash != id.npos && slash == id.find('/')) {
      throw Rejection("an id whose second segment is empty is reserved for bridges");
    }
    decoding.extend_id(id);
    add_native_state(decoding);
    return decoding.submit({.creates = true});
  });
}

std::optional<CommandTopic> Router::command_topic(std::string_view id) const {
  const std::vector<std::string_view> segments = split_levels(id);
  // A broker drops a client that publishes to a wildcard or a control character.
  if (segments.size() < 2 || has_empty_level(segments) ||
      id.find_first_of("+#") != std::string_view::npos || printable(id, id.size()) != id) {
    return std::nullopt;
  }
  const std::vector<PlannedSource>& planned = impl_->plan.sources;
  // The native preset, which has no prefix, gets the ids that start with no source's name.
  const bool is_prefixed = std::ranges::count(planned, segments[0], &PlannedSource::id_prefix) > 0;
  const std::string_view prefix = is_prefixed ? segments[0] : "";
  const Levels name = Levels(segments).subspan(is_prefixed ? 1 : 0);
  for (std::size_t i = 0; i < planned.size(); ++i) {
    if (planned[i].id_prefix != prefix || !impl_->sources[i].selection.takes_device(id)) {
      continue;
    }
    if (std::optional<CommandTopic> command = impl_->sources[i].decoder->command_topic(name)) {
      command->topic.insert(0, planned[i].base);
      return command;
    }
  }
  return std::nullopt;
}

std::vector<SourceStats> Router::stats() const {
  std::vector<SourceStats> all;
  for (const RunningSource& source : impl_->sources) {
    all.push_back(source.stats);
    all.back().advice = advice_of(source);
  }
  return all;
}

}  // namespace edgestate::decode
