#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "gateway/decode/decoder.hpp"
#include "gateway/decode/source_config.hpp"

namespace edgestate::decode {

struct PlannedSource {
  SourceConfig config;
  /// Null for a custom source.
  const Preset* preset = nullptr;
  /// The first segment of its ids. Empty for the native preset, whose topics give it.
  std::string id_prefix;
  /// A preset's base topic with its last slash; empty if it has none.
  std::string base;
  /// The id of its `bridge_topic`, which sources with the same topic share; empty if it has none.
  std::string bridge;

  const std::string& name() const { return config.name.empty() ? config.preset : config.name; }
};

struct Route {
  std::string filter;
  std::size_t source = 0;
  /// A custom source's `CustomFilter`.
  std::size_t role = 0;
  /// How many of the filter's levels are the source's base topic.
  std::size_t base_levels = 0;
  bool subscribed = true;
  /// One of `Preset::chatter`.
  bool chatter = false;
  /// The source's `bridge_topic`.
  bool is_bridge = false;
  /// An availability topic that names no device. Every source that has it gets its messages.
  bool is_shared = false;
};

/// The `[[source]]` entries and the presets that are on, with their filters.
struct SourcePlan {
  explicit SourcePlan(const SourcesConfig& config);

  std::vector<PlannedSource> sources;
  /// The first that matches a topic takes it.
  std::vector<Route> routes;
};

/// For any source but discovery, whose decoders need more.
std::unique_ptr<Decoder> make_source_decoder(const PlannedSource& source);

/// `levels` are those of a whole topic that the route takes.
Routing routing_of(const PlannedSource& source, const Route& route, const Selection& selection,
                   Levels levels);

/// Whether the route is one of ESPHome's without a base, which match other software's topics too.
bool is_esphome_at_root(const SourcePlan& plan, const Route& route);

}  // namespace edgestate::decode
