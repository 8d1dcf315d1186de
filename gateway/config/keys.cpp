#include "gateway/config/keys.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <vector>

#include "gateway/config/spelling.hpp"

namespace edgestate {
namespace {

const std::map<std::string_view, std::vector<std::string_view>>& all_keys() {
  static const std::map<std::string_view, std::vector<std::string_view>> keys{
      {"",
       {"mqtt", "http", "store", "history", "snapshot", "clock", "home_assistant", "mirror",
        "source", "group"}},
      {"mqtt",
       {"url", "version", "qos", "publish_prefix", "presets", "client_id", "username", "password",
        "password_file", "ca_file", "cert_file", "key_file"}},
      {"http", {"listen", "token", "token_file", "read_token", "anonymous", "allowed_hosts"}},
      {"store", {"max_memory", "eviction", "samples"}},
      {"history", {"max_memory"}},
      {"snapshot", {"path", "interval", "max_write_per_day"}},
      {"clock", {"trusted"}},
      {"home_assistant", {"discovery"}},
      {"mirror",
       {"url", "mode", "master_name", "site", "username", "password", "password_file",
        "sentinel_username", "sentinel_password", "sentinel_password_file", "while_online_ttl"}},
      {"source",
       {"preset", "name", "base_topic", "topic", "availability_topic", "command_topic",
        "device_key", "time_key", "root", "items", "no_reading", "include", "exclude",
        "include_devices", "exclude_devices", "tyre_sensors", "request_rebirth"}},
      {"source.items", {"key", "name", "value"}},
      {"group",
       {"name", "match", "expect", "ttl", "field_ttl", "keep_stale", "retained", "pinned",
        "ignore_offline", "max_memory"}},
  };
  return keys;
}

}  // namespace

std::span<const std::string_view> keys_of(std::string_view table) {
  const auto found = all_keys().find(table);
  if (found == all_keys().end()) {
    return {};
  }
  return found->second;
}

std::string unknown_key_advice(std::string_view table, std::string_view key) {
  // A heading that is missing, or still commented out, leaves good keys in the wrong table.
  const std::string wanted = lower_case(key);
  std::vector<std::string> homes;
  for (const std::string_view other : keys_of("")) {
    if (std::ranges::count(keys_of(other), wanted) > 0) {
      const bool repeats = other == "source" || other == "group";
      homes.push_back(repeats ? fmt::format("[[{}]]", other) : fmt::format("[{}]", other));
    }
  }
  if (homes.empty()) {
    return suggest(key, keys_of(table));
  }
  std::string advice = fmt::format("it belongs under {}", fmt::join(homes, " or "));
  if (const auto nearest = nearest_spelling(key, keys_of(table))) {
    advice += fmt::format(", or did you mean \"{}\"?", *nearest);
  }
  return advice;
}

}  // namespace edgestate
