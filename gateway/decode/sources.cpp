#include "gateway/decode/sources.hpp"

#include "gateway/decode/presets.hpp"
#include "gateway/decode/source_plan.hpp"

namespace edgestate {

std::vector<std::string_view> preset_names() {
  std::vector<std::string_view> names;
  for (const decode::Preset& preset : decode::presets()) {
    names.push_back(preset.name);
  }
  return names;
}

std::vector<std::string> subscription_filters(const SourcesConfig& config) {
  const decode::SourcePlan plan(config);
  std::vector<std::string> filters;
  for (const decode::Route& route : plan.routes) {
    if (route.subscribed) {
      filters.push_back(route.filter);
    }
  }
  return decode::without_overlaps(filters);
}

std::map<std::string, GroupOptions, std::less<>> source_defaults(const SourcesConfig& config) {
  const decode::SourcePlan plan(config);
  std::map<std::string, GroupOptions, std::less<>> defaults;
  for (const decode::PlannedSource& source : plan.sources) {
    if (source.preset != nullptr && !source.id_prefix.empty()) {
      defaults.emplace(source.id_prefix, source.preset->defaults);
    }
  }
  return defaults;
}

}  // namespace edgestate
