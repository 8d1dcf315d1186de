#include "gateway/config/load.hpp"

#include <fmt/format.h>

#include <limits>
#include <string>

#include "gateway/config/addresses.hpp"
#include "gateway/config/document.hpp"
#include "gateway/config/rules.hpp"
#include "gateway/config/secrets.hpp"
#include "gateway/config/spelling.hpp"
#include "gateway/config/values.hpp"
#include "gateway/core/text.hpp"
#include "gateway/decode/sources.hpp"
#include "storage/live/store.hpp"

namespace edgestate {
namespace {

constexpr std::size_t most_file_bytes = std::size_t{4} << 20;

/// The flag or variable if there is one, and otherwise the file's value.
std::optional<Setting> pick(const std::optional<Setting>& overriding, const Entry& table,
                            std::string_view key,
                            Setting (Entry::*read)() const = &Entry::setting) {
  if (overriding) {
    return overriding;
  }
  if (const auto entry = table.find(key)) {
    return (*entry.*read)();
  }
  return std::nullopt;
}

/// As `pick`, for a secret that may instead be kept in a file.
std::optional<Setting> pick_secret(const std::optional<Setting>& overriding, const Entry& table,
                                   std::string_view key) {
  if (overriding && !table.find(key)) {
    return overriding;  // so the file need not exist
  }
  const auto secret = find_secret(table, key);
  return overriding ? overriding : secret;
}

void read_login(const Entry& table, const Overrides& overrides, LinkOptions& link) {
  const auto url = pick(overrides.broker, table, "url", &Entry::text);
  if (url) {
    set_broker(link, *url);
  }
  // A login in the URL of a flag or variable beats the file's, as the URL itself does.
  const bool file_is_beaten = overrides.broker && !link.username.empty();
  if (const auto username = pick(overrides.username, table, "username", &Entry::text)) {
    if (overrides.username || !file_is_beaten) {
      link.username = username->text;
    }
  }
  if (overrides.password || !file_is_beaten || link.password.empty()) {
    if (const auto password = pick_secret(overrides.password, table, "password")) {
      link.password = password->text;
      if (!link.version_5 && link.username.empty() && !link.password.empty()) {
        password->fail("MQTT 3.1.1 has no password without a username; add one");
      }
    }
  }
}

void read_tls(const Entry& table, const Overrides& overrides, LinkOptions& link) {
  const bool encrypted = link.url.starts_with("mqtts:") || link.url.starts_with("wss:");
  const auto read_path = [&](std::string_view key, std::filesystem::path& target) {
    const auto entry = table.find(key);
    if (entry && encrypted) {
      const Setting path = entry->path();
      read_text_file(path, most_file_bytes);
      target = path.text;
    } else if (entry && !overrides.broker) {
      entry->fail("the link would not be encrypted; start the url with mqtts:// or wss://");
    }
  };
  read_path("ca_file", link.ca_file);
  read_path("cert_file", link.cert_file);
  read_path("key_file", link.key_file);
  if (!link.key_file.empty() && link.cert_file.empty()) {
    table.find("key_file")->fail("needs cert_file, the certificate that goes with it");
  }
}

std::string to_publish_prefix(const Entry& entry) {
  std::string prefix = entry.string();
  prefix.erase(prefix.find_last_not_of('/') + 1);
  if (prefix.empty() || prefix.size() > limits::name_bytes || prefix.starts_with('$') ||
      prefix.find_first_of("+#") != std::string::npos) {
    entry.fail("must be a topic such as \"edgestate\": no + or #, no $ first, 255 bytes at most");
  }
  return prefix;
}

void read_mqtt(const Entry& table, const Overrides& overrides, Config& config) {
  LinkOptions& link = config.mqtt;
  if (const auto version = table.find("version")) {
    link.version_5 =
        to_choice<bool>(version->setting(), {{"5", true}, {"5.0", true}, {"3.1.1", false}});
  }
  // Under 3.1.1 a client cannot ask for the window that a large replay at QoS 1 needs.
  link.qos = link.version_5 ? 1 : 0;
  if (const auto qos = table.find("qos")) {
    link.qos = to_integer(qos->setting(), 0, 2);
  }
  table.read("client_id", link.client_id);
  read_login(table, overrides, link);
  read_tls(table, overrides, link);
  if (const auto prefix = table.find("publish_prefix")) {
    config.sources.publish_prefix = to_publish_prefix(*prefix);
  }
  link.status_topic = config.sources.publish_prefix + "/status";
}

void read_access(const Entry& table, const Overrides& overrides, HttpOptions& http) {
  if (const auto token = pick_secret(overrides.token, table, "token")) {
    http.token = to_token(*token);
  }
  if (const auto read_token = pick(overrides.read_token, table, "read_token", &Entry::text)) {
    http.read_token = to_token(*read_token);
    if (http.read_token == http.token) {
      read_token->fail("it is the same as the token, which may write; choose another");
    }
  }
  if (const auto anonymous = pick(overrides.anonymous, table, "anonymous", &Entry::text)) {
    http.anonymous_read = to_choice<bool>(*anonymous, {{"read", true}, {"none", false}});
  }
  if (const auto hosts = table.find("allowed_hosts")) {
    for (const Entry& host : hosts->elements()) {
      http.allowed_hosts.push_back(lower_case(host.string()));
      if (http.allowed_hosts.back().find_first_of("/*, ") != std::string::npos) {
        host.fail("each must be one host name alone, such as \"pi.example.org\"");
      }
    }
  }
}

void read_http(const Entry& table, const Overrides& overrides, HttpOptions& http) {
  read_access(table, overrides, http);
  if (const auto listen = pick(overrides.listen, table, "listen")) {
    set_listen(http, *listen);
    const bool has_access_rule =
        !http.token.empty() || !http.read_token.empty() || http.anonymous_read;
    if (!listens_on_loopback(http) && !has_access_rule) {
      listen->fail(fmt::format(
          "{} would let anyone on the network read and change devices; set a token "
          "(http.token or EDGESTATE_TOKEN), or add --anonymous read to let them look only",
          listen_text(http)));
    }
  }
}

void read_store(const Entry& table, const Overrides& overrides, StoreSettings& store) {
  if (const auto max_memory = pick(overrides.max_memory, table, "max_memory")) {
    store.max_memory = to_size(*max_memory, limits::least_memory, limits::most_memory);
  }
  if (const auto eviction = table.find("eviction")) {
    store.eviction = to_choice<EvictionPolicy>(eviction->text(), {{"lru", EvictionPolicy::lru},
                                                                  {"lfu", EvictionPolicy::lfu},
                                                                  {"none", EvictionPolicy::none}});
  }
  if (const auto samples = table.find("samples")) {
    store.samples = static_cast<unsigned>(to_integer(samples->setting(), 1, 64));
  }
  if (const auto fault = Store::check(store)) {
    table.fail(*fault);
  }
}

void read_snapshot(const Entry& table, const Overrides& overrides, SnapshotOptions& snapshot) {
  if (const auto path = pick(overrides.db, table, "path", &Entry::path)) {
    snapshot.path = path->text;
    if (!snapshot.path.has_filename()) {
      path->fail("must name a file, such as edgestate.db");
    }
  }
  if (const auto interval = table.find("interval")) {
    snapshot.interval = to_duration(interval->setting(), Duration{100});
  }
  if (const auto budget = table.find("max_write_per_day")) {
    snapshot.max_write_per_day =
        to_size(budget->setting(), 1024, std::numeric_limits<std::uint64_t>::max());
  }
}

}  // namespace

Config parse_config(std::string_view text, const std::filesystem::path& file,
                    const Overrides& overrides) {
  const Entry top = Entry::parse(text, file);
  Config config;
  read_mqtt(top.table("mqtt"), overrides, config);
  read_http(top.table("http"), overrides, config.http);
  if (const auto history = top.table("history").find("max_memory")) {
    config.http.history_bytes = to_size(history->setting(), 0, std::uint64_t{1} << 30);
  }
  config.snapshot.path = file.parent_path() / config.snapshot.path;
  read_snapshot(top.table("snapshot"), overrides, config.snapshot);
  top.table("clock").read("trusted", config.clock_trusted);
  top.table("home_assistant").read("discovery", config.home_assistant_discovery);
  config.mirror = read_mirror(top.table("mirror"));

  read_sources(top, config.sources);
  config.store.source_defaults = source_defaults(config.sources);
  read_store(top.table("store"), overrides, config.store);
  read_groups(top, config.store);
  return config;
}

Config load_config(const std::filesystem::path& file, const Overrides& overrides) {
  const std::string text =
      file.empty() ? "" : read_text_file({file.string(), "configuration"}, most_file_bytes);
  return parse_config(text, file, overrides);
}

}  // namespace edgestate
