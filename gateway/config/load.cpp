#include "gateway/config/load.hpp"

#include <string>

#include "gateway/alerts/settings.hpp"
#include "gateway/config/group_settings.hpp"
#include "gateway/config/storage_settings.hpp"
#include "gateway/decode/settings.hpp"
#include "gateway/decode/sources.hpp"
#include "gateway/history/settings.hpp"
#include "gateway/http/settings.hpp"
#include "gateway/mirror/settings.hpp"
#include "gateway/mqtt/settings.hpp"
#include "gateway/notify/settings.hpp"
#include "gateway/settings/values.hpp"

namespace edgestate {

KnownKeys known_keys() {
  KnownKeys keys;
  keys.add(link_keys());
  keys.add(http_keys());
  keys.add(storage_keys());
  keys.add(history_keys());
  keys.add(alert_keys());
  keys.add(notify_keys());
  keys.add(mirror_keys());
  keys.add(source_keys());
  keys.add(group_keys());
  return keys;
}

Config parse_config(std::string_view text, const std::filesystem::path& file,
                    const Overrides& overrides) {
  const Entry top = Entry::parse(text, file, known_keys());
  Config config;
  config.mqtt = read_link(top, overrides);
  config.http = read_http(top, overrides);
  config.snapshot = read_snapshot(top, overrides);
  config.history = read_history(top);
  config.clock_trusted = read_clock_trusted(top);
  config.home_assistant_discovery = read_home_assistant_discovery(top);
  config.alerts = read_alerts(top);
  config.mirror = read_mirror(top);
  config.sources = read_sources(top);

  // What one part takes from another's settings.
  config.notify = read_notify(top, config.alerts);
  config.mqtt.status_topic = config.sources.publish_prefix + "/status";
  config.store.source_defaults = source_defaults(config.sources);
  read_store(top, overrides, config.store);
  read_groups(top, config.store);
  return config;
}

Config load_config(const std::filesystem::path& file, const Overrides& overrides) {
  const std::string text =
      file.empty() ? "" : read_text_file({file.string(), "configuration"}, most_file_bytes);
  return parse_config(text, file, overrides);
}

}  // namespace edgestate
