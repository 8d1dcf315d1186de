#pragma once

#include <optional>

#include "gateway/alerts/alert_options.hpp"
#include "gateway/decode/source_config.hpp"
#include "gateway/history/settings.hpp"
#include "gateway/http/http_options.hpp"
#include "gateway/mirror/mirror_options.hpp"
#include "gateway/mqtt/link_options.hpp"
#include "gateway/notify/notify_options.hpp"
#include "storage/live/settings.hpp"
#include "storage/snapshot/snapshotter.hpp"

namespace edgestate {

/// The file, the environment and the flags, merged and checked, with secrets read from their files.
struct Config {
  LinkOptions mqtt;
  SourcesConfig sources;
  HttpOptions http;
  /// With the presets' defaults filled in.
  StoreSettings store;
  SnapshotOptions snapshot;
  HistoryOptions history;
  std::optional<MirrorOptions> mirror;
  AlertOptions alerts;
  NotifyOptions notify;
  bool clock_trusted = false;
  bool home_assistant_discovery = false;
};

}  // namespace edgestate
