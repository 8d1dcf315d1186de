#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/decode/source_config.hpp"
#include "storage/live/settings.hpp"

namespace edgestate {

std::vector<std::string_view> preset_names();

struct SourceFault {
  /// The index in `SourcesConfig::sources`, and the key at fault, so that a caller can name the
  /// line.
  std::size_t source = 0;
  std::string key;
  std::string cause;
};

/// The first fault in the `[[source]]` entries, if any. The functions below need there to be none.
std::optional<SourceFault> check_sources(const SourcesConfig& config);

/// Filters that cover every source and do not overlap, so that no message arrives twice.
std::vector<std::string> subscription_filters(const SourcesConfig& config);

/// The presets' TTLs and caps, for `StoreSettings::source_defaults`.
std::map<std::string, GroupOptions, std::less<>> source_defaults(const SourcesConfig& config);

}  // namespace edgestate
