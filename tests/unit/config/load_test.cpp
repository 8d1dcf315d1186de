#include "gateway/config/load.hpp"

#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <tuple>
#include <vector>

#include "gateway/http/settings.hpp"
#include "helpers.hpp"

using namespace edgestate;
using namespace edgestate::testing;
using namespace std::chrono_literals;
using Strings = std::vector<std::string>;

namespace {

const std::filesystem::path annotated_file = CONFIG_FOLDER "/edgestate.toml";

auto plain_settings(const Config& c) {
  return std::make_tuple(
      c.mqtt.url, c.mqtt.version_5, c.mqtt.qos, c.mqtt.client_id, c.mqtt.username, c.mqtt.password,
      c.mqtt.ca_file, c.mqtt.cert_file, c.mqtt.key_file, c.sources.presets,
      c.sources.sources.size(), c.sources.publish_prefix, c.http.address, c.http.port, c.http.token,
      c.http.read_token, c.http.anonymous_read, c.http.allowed_hosts, c.history.max_memory,
      c.history.max_disk, c.history.keep, c.store.max_memory, c.store.eviction, c.store.samples,
      c.store.groups.size(), c.snapshot.path.filename(), c.snapshot.interval,
      c.snapshot.max_write_per_day, c.clock_trusted, c.home_assistant_discovery);
}

std::string broker_url(const std::string& text) {
  return parse("", {.broker = Setting{text, "--broker"}}).mqtt.url;
}

std::string listen_address(const std::string& text) {
  return listen_text(parse("http.anonymous = 'read'", {.listen = Setting{text, "--listen"}}).http);
}

}  // namespace

TEST_CASE("no file, and the annotated file, both give the defaults") {
  const auto defaults = plain_settings(Config{});
  CHECK((plain_settings(load_config({})) == defaults));
  CHECK((plain_settings(load_config(annotated_file)) == defaults));
  CHECK(load_config({}).mqtt.status_topic == "edgestate/status");
  CHECK(load_config({}).snapshot.path == "edgestate.db");
}

TEST_CASE("the manual names every key") {
  std::ifstream file(CONFIG_FOLDER "/../docs/configuration.md");
  std::string manual;
  REQUIRE(std::getline(file, manual, '\0'));
  const KnownKeys keys = known_keys();
  for (const std::string_view table : keys.of("")) {
    for (const std::string_view key : keys.of(table)) {
      const std::string name = "`" + std::string(key) + "`";
      CAPTURE(name);
      CHECK(manual.find(name) != std::string::npos);
    }
  }
}

TEST_CASE("the plain tables are read") {
  const Config config = parse(R"(
    mqtt = { url = "ws://pi/mqtt", version = "3.1.1", publish_prefix = "site/a/", client_id = "c", username = "u", password = "p" }
    http = { listen = "0.0.0.0:80", token = "t", read_token = "r", anonymous = "read", allowed_hosts = ["Pi.example.org"] }
    store = { max_memory = "1.5 GB", eviction = "lfu", samples = 10 }
    history.max_memory = 0
    snapshot = { path = "state/e.db", interval = 2.5, max_write_per_day = "100m" }
    clock.trusted = true
    home_assistant.discovery = true
  )");
  CHECK(config.mqtt.url == "ws://pi:80/mqtt");
  CHECK_FALSE(config.mqtt.version_5);
  CHECK(config.mqtt.qos == 0);
  CHECK(config.mqtt.status_topic == "site/a/status");
  CHECK(config.mqtt.client_id == "c");
  CHECK(config.mqtt.username == "u");
  CHECK(config.mqtt.password == "p");
  CHECK(listen_text(config.http) == "0.0.0.0:80");
  CHECK(config.http.token == "t");
  CHECK(config.http.read_token == "r");
  CHECK(config.http.anonymous_read);
  CHECK(config.http.allowed_hosts == Strings{"pi.example.org"});
  CHECK(config.history.max_memory == 0);
  CHECK(config.store.max_memory == 1536U << 20);
  CHECK(config.store.eviction == EvictionPolicy::lfu);
  CHECK(config.store.samples == 10);
  CHECK(config.snapshot.path == "site/state/e.db");
  CHECK(config.snapshot.interval == 2500ms);
  CHECK(config.snapshot.max_write_per_day == 100U << 20);
  CHECK(config.clock_trusted);
  CHECK(config.home_assistant_discovery);
  CHECK(parse("mqtt = { version = '3.1.1', qos = 1 }").mqtt.qos == 1);
}

TEST_CASE("a source is read") {
  const Config config = parse(R"(
    mqtt.presets = []
    [[source]]
    name = "barn"
    topic = "farm/{device}/data"
    availability_topic = "farm/{device}/up"
    command_topic = "farm/{device}/set"
    time_key = "t"
    items = { key = "tags", value = "v" }
    no_reading = [-127, 85.5, "N\"é", false]
    exclude = "debug*"
    include_devices = ["barn/a*", "barn/b*"]
  )");
  CHECK(config.sources.presets == Strings{});
  const SourceConfig& source = config.sources.sources.at(0);
  CHECK(source.topic == "farm/{device}/data");
  CHECK(source.availability_topic == "farm/{device}/up");
  CHECK(source.command_topic == "farm/{device}/set");
  CHECK(source.time_key == "t");
  REQUIRE(source.items);
  CHECK(Strings{source.items->key, source.items->name, source.items->value} ==
        Strings{"tags", "name", "v"});
  CHECK(source.no_reading == Strings{"-127", "85.5", R"("N\"é")", "false"});
  CHECK(source.exclude == Strings{"debug*"});
  CHECK(source.include_devices == Strings{"barn/a*", "barn/b*"});
}

TEST_CASE("a group is read, and what it leaves out stays open to inherit") {
  const Config config = parse(R"(
    [[group]]
    name = "cold"
    match = ["a/*"]
    expect = ["a/1"]
    ttl = 90
    keep_stale = "forever"
    retained = "ignore"
    pinned = true
    ignore_offline = false
    max_memory = "1MiB"
    field_ttl = { "update.*" = "while_online", ENERGY.Power = "1m" }
    [[group]]
    name = "bare"
  )");
  const GroupRule& cold = config.store.groups.at(0);
  CHECK(cold.match == Strings{"a/*"});
  CHECK(cold.expect == Strings{"a/1"});
  CHECK(cold.options.ttl == Ttl{90s});
  CHECK(cold.options.keep_stale == forever);
  CHECK(cold.options.retained == RetainedPolicy::ignore);
  CHECK(cold.options.pinned == true);
  CHECK(cold.options.ignore_offline == false);
  CHECK(cold.options.max_memory == 1U << 20);
  CHECK(cold.options.field_ttl.at(0).ttl.is_while_online());
  CHECK(cold.options.field_ttl.at(1).pattern == "ENERGY.Power");
  const GroupOptions& bare = config.store.groups.at(1).options;
  CHECK_FALSE((bare.ttl || bare.keep_stale || bare.retained || bare.pinned || bare.max_memory));
}

TEST_CASE("letter case, CRLF and a byte order mark change nothing") {
  const Config typed =
      parse("\xEF\xBB\xBF[Store]\r\nMAX_MEMORY = \"8 mb\"\r\nEviction = \"LFU\"\r\n");
  CHECK((plain_settings(typed) ==
         plain_settings(parse("store = { max_memory = '8MiB', eviction = 'lfu' }"))));
  CHECK(typed.store.max_memory == 8U << 20);
}

TEST_CASE("overrides beat the file, and their paths are not the file's") {
  const Config config = parse("store.max_memory = '8m'\nsnapshot.path = 'a.db'",
                              {.db = Setting{"b.db", "--db"}, .max_memory = Setting{"2m", "-m"}});
  CHECK(config.store.max_memory == 2U << 20);
  CHECK(config.snapshot.path == "b.db");
  CHECK(parse("").snapshot.path == "site/edgestate.db");
  CHECK(parse("snapshot.path = '/var/a.db'").snapshot.path == "/var/a.db");
}

TEST_CASE("a broker's URL is completed") {
  CHECK(broker_url("pi") == "mqtt://pi:1883");
  CHECK(broker_url("pi:1884") == "mqtt://pi:1884");
  CHECK(broker_url("MQTTS://Pi.Local/") == "mqtts://pi.local:8883");
  CHECK(broker_url("tcp://[::1]") == "mqtt://[::1]:1883");
  CHECK(broker_url("wss://pi/Mqtt?a=B") == "wss://pi:443/Mqtt?a=B");
  for (const std::string bad :
       {"http://pi", "mqtt://", "pi:0", "pi:65537", "pi:", "pi/topic", "p i"}) {
    CAPTURE(bad);
    CHECK_THROWS_AS(broker_url(bad), ConfigError);
  }
}

TEST_CASE("a login moves out of the URL") {
  const LinkOptions link = parse("mqtt = { username = 'file', password = 'file' }",
                                 {.broker = Setting{"mqtt://me:a%2Fb+c@pi", "--broker"}})
                               .mqtt;
  CHECK(Strings{link.url, link.username, link.password} ==
        Strings{"mqtt://pi:1883", "me", "a/b+c"});
}

TEST_CASE("a listen address is completed") {
  CHECK(listen_address("9000") == "127.0.0.1:9000");
  CHECK(listen_address("LocalHost:9000") == "127.0.0.1:9000");
  CHECK(listen_address(":9000") == "0.0.0.0:9000");
  CHECK(listen_address("0.0.0.0") == "0.0.0.0:8470");
  CHECK(listen_address("::1") == "[::1]:8470");
  CHECK(listen_address("[0::1]:9000") == "[::1]:9000");
  for (const std::string bad :
       {"", "pi:80", "1.2.3:80", "127.0.0.1:", "127.0.0.1:70000", "http://[::1]"}) {
    CAPTURE(bad);
    CHECK_THROWS_AS(listen_address(bad), ConfigError);
  }
}
