#include "gateway/decode/router.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "gateway/core/text.hpp"
#include "gateway/decode/discovery/discovery.hpp"
#include "gateway/decode/presets.hpp"
#include "gateway/decode/source_bridge.hpp"
#include "gateway/decode/source_plan.hpp"

namespace edgestate::decode {

struct RunningSource {
  explicit RunningSource(const PlannedSource& planned)
      : selection(planned.config), stats{.name = planned.name(), .preset = planned.config.preset} {}

  Selection selection;
  std::unique_ptr<Decoder> decoder;
  SourceStats stats;
  /// The device that last had a reading dropped for its time, and how many the source has had.
  std::string late_device;
  std::uint64_t late_readings = 0;
};

namespace {

/// The longest payload that is taken for an availability word, such as {"state":"offline"}.
constexpr std::size_t longest_word = 24;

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
  Impl(const SourcesConfig& config, const Environment& environment, Impl* previous)
      : plan(config),
        own_topics(config.publish_prefix + "/"),
        decoding(environment),
        discovery(plan, filters, environment,
                  previous != nullptr ? &previous->discovery : nullptr) {}

  Routed give_to_sources(const Message& message, const Route& first);
  Routed give_to_source(const Message& message, const Route& route);
  Routed give_to_entities(const Message& message, std::size_t source);
  void replay_kept_messages(BootTime now);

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
  discovery::Discovery discovery;
};

Routed Router::Impl::give_to_sources(const Message& message, const Route& first) {
  if (!first.is_shared) {
    return give_to_source(message, first);
  }
  Routed routed;
  for (const Route& route : plan.routes) {
    if (route.is_shared && route.filter == first.filter) {
      const Routed result = give_to_source(message, route);
      if (&route == &first || result.verdict.applied()) {
        routed = result;
      }
    }
  }
  return routed;
}

Routed Router::Impl::give_to_source(const Message& message, const Route& route) {
  RunningSource& source = sources[route.source];
  ++source.stats.messages;
  const Routing routing = routing_of(plan.sources[route.source], route, source.selection, levels);
  const Verdict verdict = run_decoding(decoding, message, routing, [&] {
    if (!is_valid_utf8(message.topic)) {
      throw Rejection("the topic is not valid UTF-8");
    }
    if (route.is_bridge) {
      return decode_bridge_topic(decoding);
    }
    // "base/#" matches "base" too.
    if (route.chatter || routing.levels.empty()) {
      return not_state();
    }
    return source.decoder->decode(decoding);
  });
  const std::uint32_t late_readings = decoding.late_readings();
  if (late_readings > 0) {
    source.late_readings += late_readings;
    source.late_device = decoding.id();
  }
  return {verdict, source.stats.name, route.filter, decoding.distrusted_time(), late_readings};
}

Routed Router::Impl::give_to_entities(const Message& message, std::size_t source) {
  const Verdict verdict = run_decoding(
      decoding, message, {.selection = &everything, .bridge = plan.sources[source].bridge},
      [this] { return discovery.read(decoding); });
  return {verdict, sources[source].stats.name, discovery.matched_topic()};
}

void Router::Impl::replay_kept_messages(BootTime now) {
  while (const auto kept = discovery.next_replay()) {
    const Message message{
        .topic = kept->first, .payload = kept->second, .replayed = true, .arrived = now};
    split_levels(message.topic, levels);
    if (const std::optional<std::size_t> source = discovery.begin(message, levels)) {
      give_to_entities(message, *source);
    }
  }
}

Router::Router(const SourcesConfig& config, const Environment& environment, const Router* previous)
    : impl_(std::make_unique<Impl>(config, environment,
                                   previous != nullptr ? previous->impl_.get() : nullptr)) {
  for (const PlannedSource& planned : impl_->plan.sources) {
    const std::size_t index = impl_->sources.size();
    RunningSource& source = impl_->sources.emplace_back(planned);
    source.decoder = planned.config.preset == "discovery"
                         ? impl_->discovery.add_source(index, source.selection, impl_->own_topics)
                         : make_source_decoder(planned);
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

void Router::connect(Subscriber& subscriber, BootTime now) {
  impl_->discovery.connect(subscriber, now);
}

void Router::trace_entities(std::vector<EntityTrace>& traces) {
  impl_->discovery.trace_into(&traces);
}

void Router::notice_device(std::string_view id) {
  impl_->discovery.notice_device(id);
}

Routed Router::take(const Message& message) {
  Impl& self = *impl_;
  if (message.topic.starts_with(self.own_topics)) {
    return {ignored("the topic is under the gateway's own publish_prefix")};
  }
  split_levels(message.topic, self.levels);
  const std::optional<std::size_t> reader = self.discovery.begin(message, self.levels);
  const std::optional<std::size_t> match = self.filters.first_match(self.levels);
  const Route* route = match ? &self.plan.routes[*match] : nullptr;
  const bool may_look_alike = route != nullptr && is_esphome_at_root(self.plan, *route);

  Routed routed{{Verdict::Kind::unclaimed, "no source takes this topic"}};
  if (route != nullptr &&
      !(may_look_alike && self.discovery.only_looks_like_esphome(message.topic))) {
    routed = self.give_to_sources(message, *route);
  }
  // A later discovery config may name this topic, unless it carries another source's state.
  if (!routed.verdict.applied() || may_look_alike || message.payload.size() <= longest_word) {
    self.discovery.keep(message);
  }
  if (reader) {
    ++self.sources[*reader].stats.messages;
    const Routed read = self.give_to_entities(message, *reader);
    routed = routed.verdict.applied() && !read.verdict.applied() ? routed : read;
  }
  self.discovery.finish();
  self.replay_kept_messages(message.arrived);
  return routed;
}

void Router::step(BootTime now) {
  impl_->discovery.step(now);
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

bool Router::is_busy() const {
  return std::ranges::any_of(impl_->sources,
                             [](const RunningSource& source) { return source.decoder->is_busy(); });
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
  // A broker drops a client that publishes to a wildcard, a control character or a noncharacter.
  if (segments.size() < 2 || has_empty_level(segments) ||
      id.find_first_of("+#") != std::string_view::npos || !is_topic_text(id)) {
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
