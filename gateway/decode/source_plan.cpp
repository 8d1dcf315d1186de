#include "gateway/decode/source_plan.hpp"

#include <algorithm>

#include "gateway/decode/custom.hpp"
#include "gateway/decode/presets.hpp"

namespace edgestate::decode {
namespace {

PlannedSource plan_source(const SourceConfig& config) {
  const bool uses_name = !config.name.empty() || config.preset == "native";
  const Preset* preset = find_preset(config.preset);
  std::string base = config.base_topic;
  if (base.empty() && preset != nullptr) {
    base = preset->base;
  }
  if (!base.empty() && !base.ends_with('/')) {
    base += '/';
  }
  return {config, preset, uses_name ? config.name : config.preset, base};
}

bool runs_as_default(const Preset& preset, const SourcesConfig& config) {
  const auto replaces = [&](const SourceConfig& source) {
    return source.preset == preset.name && source.name.empty();
  };
  return (!config.presets || std::ranges::count(*config.presets, preset.name) > 0) &&
         std::ranges::none_of(config.sources, replaces);
}

void add_bridge_route(std::vector<PlannedSource>& sources, std::size_t source,
                      std::vector<Route>& routes) {
  const std::string& topic = sources[source].config.bridge_topic;
  if (topic.empty()) {
    return;
  }
  const auto first = std::ranges::find_if(
      sources, [&](const PlannedSource& other) { return other.config.bridge_topic == topic; });
  sources[source].bridge = first->name() + "//" + topic;
  routes.push_back({.filter = topic, .source = source, .is_bridge = true});
}

void add_custom_routes(const SourceConfig& config, std::size_t source, std::vector<Route>& routes) {
  if (!config.command_topic.empty()) {
    routes.push_back({filter_of(config.command_topic), source, command_filter, 0, false});
  }
  if (!config.availability_topic.empty()) {
    routes.push_back(
        {.filter = filter_of(config.availability_topic),
         .source = source,
         .role = availability_filter,
         .is_shared = config.availability_topic.find(device_placeholder) == std::string::npos});
  }
  routes.push_back({filter_of(config.topic), source, state_filter});
}

void add_preset_routes(const PlannedSource& planned, std::size_t source,
                       std::vector<Route>& routes) {
  const std::string& base = planned.base;
  const auto base_levels = static_cast<std::size_t>(std::ranges::count(base, '/'));
  for (const std::string_view filter : planned.preset->filters) {
    routes.push_back({base + std::string(filter), source, 0, base_levels});
  }
  for (const std::string_view filter : planned.preset->chatter) {
    routes.push_back({.filter = base + std::string(filter),
                      .source = source,
                      .subscribed = false,
                      .chatter = true});
  }
  if (planned.config.base_topic.empty()) {
    for (const std::string_view filter : planned.preset->root_filters) {
      routes.push_back({std::string(filter), source});
    }
  }
}

}  // namespace

SourcePlan::SourcePlan(const SourcesConfig& config) {
  for (const SourceConfig& source : config.sources) {
    sources.push_back(plan_source(source));
  }
  for (const Preset& preset : presets()) {
    if (runs_as_default(preset, config)) {
      sources.push_back(plan_source({.preset = std::string(preset.name)}));
    }
  }
  for (std::size_t i = 0; i < sources.size(); ++i) {
    add_bridge_route(sources, i, routes);
    if (sources[i].preset == nullptr) {
      add_custom_routes(sources[i].config, i, routes);
    } else {
      add_preset_routes(sources[i], i, routes);
    }
  }
  // An entry that only tunes a preset keeps that preset's place. A preset's filters that start
  // with a wildcard go last whoever asked for them, or they would swallow the others' topics.
  std::ranges::stable_sort(routes, {}, [this](const Route& route) {
    const PlannedSource& source = sources[route.source];
    if (route.is_bridge) {
      return -1;
    }
    if (route.chatter) {
      return 3;
    }
    if (source.preset != nullptr && route.filter.starts_with('+')) {
      return 2;
    }
    return source.config.name.empty() && source.config.base_topic.empty() ? 1 : 0;
  });
}

std::unique_ptr<Decoder> make_source_decoder(const PlannedSource& source) {
  return source.preset != nullptr ? source.preset->make(source.config)
                                  : make_custom_decoder(source.config);
}

Routing routing_of(const PlannedSource& source, const Route& route, const Selection& selection,
                   Levels levels) {
  return {.source = source.id_prefix,
          .selection = &selection,
          .base = route.base_levels > 0 ? std::string_view(source.base) : "",
          .levels = levels.subspan(route.base_levels),
          .filter = route.role,
          .bridge = source.bridge};
}

bool is_esphome_at_root(const SourcePlan& plan, const Route& route) {
  return route.base_levels == 0 && plan.sources[route.source].config.preset == "esphome";
}

}  // namespace edgestate::decode
