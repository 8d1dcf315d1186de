#include "gateway/app/restart_keys.hpp"

#include <tuple>

namespace edgestate {

std::vector<std::string_view> keys_needing_restart(const Config& running, const Config& wanted) {
  std::vector<std::string_view> keys;
  const auto compare = [&keys](std::string_view key, const auto& before, const auto& after) {
    if (before != after) {
      keys.push_back(key);
    }
  };
  compare("mqtt.url", running.mqtt.url, wanted.mqtt.url);
  compare("mqtt.version", running.mqtt.version_5, wanted.mqtt.version_5);
  compare("mqtt.qos", running.mqtt.qos, wanted.mqtt.qos);
  compare("mqtt.publish_prefix", running.sources.publish_prefix, wanted.sources.publish_prefix);
  compare("mqtt.client_id", running.mqtt.client_id, wanted.mqtt.client_id);
  compare("mqtt.username", running.mqtt.username, wanted.mqtt.username);
  compare("mqtt.password", running.mqtt.password, wanted.mqtt.password);
  compare("mqtt.ca_file", running.mqtt.ca_file, wanted.mqtt.ca_file);
  compare("mqtt.cert_file", running.mqtt.cert_file, wanted.mqtt.cert_file);
  compare("mqtt.key_file", running.mqtt.key_file, wanted.mqtt.key_file);
  compare("http.listen", std::tie(running.http.address, running.http.port),
          std::tie(wanted.http.address, wanted.http.port));
  compare("http.token", running.http.token, wanted.http.token);
  compare("http.read_token", running.http.read_token, wanted.http.read_token);
  compare("http.anonymous", running.http.anonymous_read, wanted.http.anonymous_read);
  compare("http.allowed_hosts", running.http.allowed_hosts, wanted.http.allowed_hosts);
  compare("history.max_memory", running.http.history_bytes, wanted.http.history_bytes);
  compare("snapshot.path", running.snapshot.path, wanted.snapshot.path);
  compare("snapshot.interval", running.snapshot.interval, wanted.snapshot.interval);
  compare("snapshot.max_write_per_day", running.snapshot.max_write_per_day,
          wanted.snapshot.max_write_per_day);
  compare("clock.trusted", running.clock_trusted, wanted.clock_trusted);
  compare("home_assistant.discovery", running.home_assistant_discovery,
          wanted.home_assistant_discovery);
  compare("[mirror]", running.mirror, wanted.mirror);
  return keys;
}

}  // namespace edgestate
