#include "gateway/app/restart_keys.hpp"

#include "gateway/http/settings.hpp"
#include "gateway/mqtt/settings.hpp"

namespace edgestate {

std::vector<std::string_view> keys_needing_restart(const Config& running, const Config& wanted) {
  ChangedKeys changed;
  changed.compare("mqtt.publish_prefix", running.sources.publish_prefix,
                  wanted.sources.publish_prefix);
  compare_link(running.mqtt, wanted.mqtt, changed);
  compare_http(running.http, wanted.http, changed);
  compare_history(running.history, wanted.history, changed);
  changed.compare("snapshot.path", running.snapshot.path, wanted.snapshot.path);
  changed.compare("snapshot.interval", running.snapshot.interval, wanted.snapshot.interval);
  changed.compare("snapshot.max_write_per_day", running.snapshot.max_write_per_day,
                  wanted.snapshot.max_write_per_day);
  changed.compare("clock.trusted", running.clock_trusted, wanted.clock_trusted);
  changed.compare("home_assistant.discovery", running.home_assistant_discovery,
                  wanted.home_assistant_discovery);
  changed.compare("[mirror]", running.mirror, wanted.mirror);
  return changed.keys;
}

}  // namespace edgestate
