#include <algorithm>
#include <cstdlib>
#include <random>
#include <set>

#include "rig.hpp"

namespace edgestate::test {
namespace {

struct Sent {
  std::string topic;
  std::string payload;
};

/// `members` are the config's own, beside those that name the device.
Sent entity(const std::string& address, const std::string& device, const std::string& members) {
  return {"homeassistant/" + address + "/config",
          "{" + members + R"(,"dev":{"ids":")" + device + "\"}}"};
}

std::string announce(Rig& rig, const std::string& address, const std::string& device,
                     const std::string& members) {
  const Sent config = entity(address, device, members);
  return rig.send(config.topic, config.payload);
}

std::string source_with(const std::string& keys) {
  return "[[source]]\npreset = \"discovery\"\n" + keys;
}

/// Stands in for the link, and notes what is asked of it.
struct Subscriptions : Subscriber {
  bool add_topic(std::string_view topic) override {
    topics.emplace(topic);
    ++requests;
    return has_room;
  }
  void drop_topic(std::string_view topic) override { topics.erase(std::string(topic)); }

  std::set<std::string> topics;
  int requests = 0;
  bool has_room = true;
};

/// All that a user sees of the devices.
std::string fleet_text(const Rig& rig) {
  std::string text;
  rig.store.scan("", rig.now, Scope::listed, [&](const DeviceView& device) {
    const Description description = device.description();
    text += std::string(device.id()) + ": " + rig.status(device.id()) +
            (device.problem() ? ", problem, " : ", ") +
            std::to_string(CompactTtl(device.ttl()).code()) + ", " + description.pack() + ", " +
            rig.readings(device.id()) + "\n";
    return true;
  });
  return text;
}

/// Configs, with one state or availability word on most of their topics.
class RandomHome {
 public:
  explicit RandomHome(unsigned seed) : random_(seed) {
    for (int device = 0; device < 5; ++device) {
      for (int count = 1 + pick(4); count > 0; --count) {
        add_entity("d" + std::to_string(device));
      }
    }
  }

  std::vector<Sent> shuffled() {
    std::vector<Sent> all;
    all.reserve(retained_.size());
    for (const auto& [topic, payload] : retained_) {
      all.push_back({topic, payload});
    }
    std::shuffle(all.begin(), all.end(), random_);
    return all;
  }

 private:
  int pick(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }
  std::string one_of(const std::vector<std::string>& texts) {
    return texts[random_() % texts.size()];
  }

  void maybe_retain(const std::string& topic, const std::string& payload) {
    if (pick(5) > 0) {
      retained_.emplace(topic, payload);
    }
  }

  void add_entity(const std::string& device) {
    const std::string object = one_of({"a", "b"});
    const std::string key = one_of({"x", "y", "absent"});
    // Tasmota and ESPHome own one each, and the last only looks like ESPHome's.
    const std::string state =
        one_of({device + "/json", device + "/json", "all/json", "all/json", device + "/" + object,
                "tele/" + device + "/SENSOR", device + "/sensor/" + object + "/state",
                "hub/light/" + device + "/state"});
    maybe_retain(state,
                 R"({"x":)" + one_of({"1", "0", "null"}) + R"(,"y":)" + one_of({"1", "0"}) + "}");
    std::string config = R"({"stat_t":")" + state + R"(","val_tpl":"{{ value_json.)" + key +
                         R"( }}","pl_on":1,"pl_off":0,"unit_of_meas":")" + one_of({"", "W", "V"}) +
                         R"(","exp_aft":)" + one_of({"0", "0", "60"}) + R"(,"avty_mode":")" +
                         one_of({"all", "any", "latest"}) + R"(","avty":[)";
    const bool is_like_esphome = state.ends_with("/state");
    for (int count = is_like_esphome ? 1 : pick(3); count > 0; --count) {
      std::string topic =
          one_of({device + "/will", device + "/status", "hub/will", "far/will", state});
      if (is_like_esphome) {
        topic = state.starts_with("hub/") ? "hub/will" : device + "/status";
      }
      maybe_retain(topic == state ? "unread" : topic, one_of({"online", "online", "offline"}));
      config += R"({"t":")" + topic + '"';
      config +=
          topic == state ? R"(,"val_tpl":"{{ 'online' if value_json.y else 'offline' }}"})" : "}";
      config += count > 1 ? "," : "";
    }
    config +=
        R"(],"dev":{"ids":")" + device + R"(","name":")" + one_of({"", "One", "Two"}) + "\"}}";
    retained_.emplace("homeassistant/" + one_of({"sensor", "switch"}) + "/" + device +
                          one_of({"l", "r"}) + "/" + object + "/config",
                      config);
  }

  std::mt19937 random_;
  std::map<std::string, std::string> retained_;
};

TEST_CASE("discovery gives the same fleet in any order, and over a restart at any point") {
  const char* longer_run = std::getenv("DISCOVERY_SEEDS");
  const unsigned long last_seed = longer_run != nullptr ? std::stoul(longer_run) : 60;
  std::set<std::string> statuses;
  for (unsigned seed = 1; seed <= last_seed; ++seed) {
    INFO("seed ", seed);
    RandomHome home(seed);
    const auto replay_all = [&home](Rig& rig, std::size_t most) {
      std::vector<Sent> messages = home.shuffled();
      messages.resize(std::min(most, messages.size()));
      for (const Sent& message : messages) {
        rig.replay(message.topic, message.payload);
      }
      rig.wait(1s);
      rig.store.verify();
    };
    Rig first;
    replay_all(first, SIZE_MAX);
    for (const std::size_t before_restart : {std::size_t{0}, std::size_t{12}, SIZE_MAX}) {
      Rig later;
      replay_all(later, before_restart);
      later.restart();
      replay_all(later, SIZE_MAX);
      CHECK(fleet_text(later) == fleet_text(first));
    }
    first.store.scan("discovery/", first.now, Scope::listed, [&](const DeviceView& device) {
      statuses.insert(first.status(device.id()));
      return true;
    });
  }
  CHECK(statuses ==
        std::set<std::string>{"online", "silent unheard", "offline announced", "offline bridge"});
}

TEST_CASE("a discovered bridge is one event, and its word is no sign of life") {
  Rig rig;
  announce(rig, "sensor/a/t", "a", R"("stat_t":"a/t","avty_t":"hub/will")");
  rig.send("hub/will", "online");
  CHECK(rig.status("discovery/a") == "online");
  announce(rig, "sensor/b/t", "b", R"("stat_t":"b/t","avty_t":"hub/will")");
  CHECK(rig.status("discovery/a") == "silent unheard");
  rig.send("a/t", "1");
  rig.send("b/t", "2");
  rig.events();

  rig.send("hub/will", "offline");
  CHECK(rig.events() == "discovery//hub/will down");
  CHECK(rig.status("discovery/b") == "offline bridge");
  CHECK(rig.readings("discovery/b") == "sensor.t~2");
  announce(rig, "sensor/c/t", "c", R"("stat_t":"c/t","avty_t":"hub/will")");
  CHECK(rig.status("discovery/c") == "offline bridge");
  rig.wait(72h);
  CHECK(rig.status("discovery/a") == "offline bridge");
  rig.send("hub/will", "online");
  CHECK(rig.status("discovery/a") == "silent timeout");
}

TEST_CASE("a bridge_topic covers discovered devices, with or without a bridge of their own") {
  Rig rig(source_with("bridge_topic = \"uplink\""));
  announce(rig, "sensor/a/t", "a", R"("stat_t":"t","avty_t":"hub/will")");
  announce(rig, "sensor/b/t", "b", R"("stat_t":"t","avty_t":"hub/will")");
  announce(rig, "sensor/c/t", "c", R"("stat_t":"unheard")");
  rig.send("t", "1");
  rig.send("uplink", "0");
  CHECK(rig.status("discovery/a") == "offline bridge");
  CHECK(rig.status("discovery/c") == "offline bridge");
  rig.send("uplink", "1");
  CHECK(rig.status("discovery/a") == "online");
}

TEST_CASE("a shared topic that tells of each device takes only that device offline") {
  Rig rig;
  for (const std::string name : {"a", "b"}) {
    std::string config = R"("stat_t":"t/)" + name + '"';
    config += R"(,"avty_t":"hub/all","avty_tpl":"{{ value_json.)" + name + " }}\"";
    announce(rig, "sensor/" + name + "/t", name, config);
    rig.send("t/" + name, "1");
  }
  rig.send("hub/all", R"({"a":"online","b":"offline"})");
  CHECK(rig.status("discovery/a") == "online");
  CHECK(rig.status("discovery/b") == "offline announced");
}

TEST_CASE("a will that was not retained outlasts a replay and a restart") {
  Rig rig;
  announce(rig, "switch/a/s", "a",
           R"("stat_t":"a/s","avty_mode":"all","avty":[{"t":"a/will"},{"t":"a/radio"}])");
  rig.send("a/will", "offline");
  rig.replay("a/will", "online");
  CHECK(rig.status("discovery/a") == "offline announced");

  rig.restart();
  rig.send("a/radio", "online");
  CHECK(rig.status("discovery/a") == "offline announced");
  rig.replay("a/will", "online");
  CHECK(rig.status("discovery/a") == "online");
}

TEST_CASE("a discovered reading keeps its age when its field is renamed or its TTL changes") {
  Rig rig;
  announce(rig, "sensor/left/level", "tank", R"("stat_t":"l")");
  announce(rig, "sensor/left", "tank", R"("stat_t":"other")");
  rig.send("l", "\"full\" to the brim, by the look of it");
  rig.send("other", "5");
  rig.wait(10s);
  announce(rig, "sensor/right/level", "tank", R"("stat_t":"r")");
  CHECK(rig.age("discovery/tank", "sensor.left.level") == 10'000);
  rig.send("homeassistant/sensor/left/config", "");
  CHECK(rig.readings("discovery/tank") ==
        R"(sensor.left.level="\"full\" to the brim, by the look of it")");
  rig.send("homeassistant/sensor/right/level/config", "");
  announce(rig, "sensor/left/level", "cistern", R"("stat_t":"l","exp_aft":"5")");
  CHECK(rig.ids() == "discovery/cistern");
  CHECK(rig.age("discovery/cistern", "sensor.level") == 10'000);
  CHECK(rig.readings("discovery/cistern").starts_with("sensor.level~"));
}

TEST_CASE("discovery subscribes to what entities need, for as long as they do") {
  Rig rig;
  Subscriptions link;
  rig.ingest.connect(link, rig.now);
  announce(rig, "sensor/a/t", "a", R"("stat_t":"a/+/t","avty_t":"will","json_attr_t":"a/more")");
  announce(rig, "sensor/b/t", "b", R"("stat_t":"b/t","avty_t":"will")");
  announce(rig, "button/b/go", "b", R"("cmd_t":"b/go","avty_t":"b/will")");
  announce(rig, "sensor/z/t", "z", R"("stat_t":"zigbee2mqtt/z")");
  CHECK(link.topics == std::set<std::string>{"a/+/t", "b/t", "will"});
  rig.send("a/1/t", "3");
  CHECK(rig.readings("discovery/a") == "sensor.t=3");

  const int requests = link.requests;
  announce(rig, "sensor/b/t", "b", R"("stat_t":"b/t","avty_t":"will")");
  CHECK(link.requests == requests);
  rig.send("homeassistant/sensor/a/t/config", "");
  CHECK(link.topics == std::set<std::string>{"b/t", "will"});

  rig.ingest.reconfigure(parse_config("[mqtt]\npresets = [\"discovery\"]", "").sources);
  rig.send("zigbee2mqtt/z", "4");
  CHECK(link.topics == std::set<std::string>{"b/t", "will", "zigbee2mqtt/z"});
  CHECK(rig.readings("discovery/z") == "sensor.t=4");
  link.has_room = false;
  announce(rig, "sensor/c/t", "c", R"("stat_t":"c/t")");
  CHECK(contains(rig.advice("discovery"), "more topics than can be subscribed to"));

  rig.ingest.reconfigure(parse_config("[mqtt]\npresets = [\"native\"]", "").sources);
  CHECK(rig.send("b/t", "1") == "unclaimed");
  CHECK(link.topics.empty());
  rig.wait(24h * 30);
  CHECK(!contains(rig.ids(Scope::stored), "#"));
}

TEST_CASE("an owner has the configs' description whenever it exists, and only while they do") {
  Rig rig;
  const std::string config =
      R"({"stat_t":"plug/events/rpc","val_tpl":"{{ value_json.params['switch:0'].apower }}",
          "unit_of_meas":"kW","dev_cla":"battery","dev":{"ids":"p","name":"Kettle"}})";
  const std::string report = R"({"method":"NotifyStatus","params":{"switch:0":{"apower":3}}})";
  rig.send("homeassistant/sensor/p/w/config", config);
  CHECK(rig.ids().empty());
  for (int life = 0; life < 2; ++life) {
    rig.send("plug/online", "");
    rig.send("plug/events/rpc", report);
    const Description description = rig.device("shelly/plug").description();
    CHECK(description.info.name == "Kettle");
    CHECK(description.units.at("switch:0.apower") == "kW");
    CHECK(description.batteries.contains("switch:0.apower"));
  }
  rig.send("homeassistant/sensor/p/w/config", "");
  CHECK(rig.device("shelly/plug").info().name.empty());
  CHECK(rig.ids(Scope::stored) == "shelly/plug");
}

TEST_CASE("a Z-Wave node that is also announced is one device") {
  Rig rig;
  announce(
      rig, "sensor/hall/air", "node5",
      R"("stat_t":"zwave/hall/49/0/Air_temperature","val_tpl":"{{ value_json.value }}","unit_of_meas":"°F")");
  announce(rig, "binary_sensor/hall/link", "node5", R"("stat_t":"zwave/hall/status")");
  rig.send("zwave/hall/49/0/Air_temperature", R"({"value":70})");
  CHECK(rig.ids() == "zwave/hall");
  CHECK(rig.device("zwave/hall").description().units.at("49.0.Air_temperature") == "°F");
}

TEST_CASE("a custom source owns its topics, even those of a device that it leaves out") {
  Rig rig("[[source]]\nname = \"farm\"\ntopic = \"farm/{device}\"\nexclude_devices = [\"farm/b\"]");
  for (const std::string name : {"a", "b"}) {
    announce(
        rig, "sensor/" + name + "/t", name,
        R"("stat_t":"farm/)" + name + R"(","val_tpl":"{{value_json.t|int}}","unit_of_meas":"K")");
    rig.send("farm/" + name, R"({"t":290})");
  }
  CHECK(rig.ids() == "farm/a");
  CHECK(rig.device("farm/a").description().units.at("t") == "K");
}

TEST_CASE("a discovered device that was deleted comes back whole with its next reading") {
  Rig rig;
  announce(rig, "sensor/a/b", "a",
           R"("stat_t":"a/b","unit_of_meas":"%","dev_cla":"battery","exp_aft":9)");
  REQUIRE(rig.store.observe({.device = "discovery/a", .evidence = Evidence::removal}, rig.now)
              .outcome == Outcome::applied);
  rig.send("a/b", "80");
  CHECK(rig.device("discovery/a").description().batteries.contains("sensor.b"));
  CHECK(rig.device("discovery/a").ttl() == Ttl{9s});
}

TEST_CASE("of configs that differ in a device's info, the latest wins, also after a replay") {
  Rig rig;
  const std::string old_name = R"({"stat_t":"a/1","dev":{"ids":"a","name":"Old"}})";
  rig.send("homeassistant/sensor/a/1/config", old_name);
  rig.send("homeassistant/button/a/2/config", R"({"dev":{"ids":"a","name":"New","mf":"Acme"}})");
  rig.replay("homeassistant/sensor/a/1/config", old_name);
  CHECK(rig.device("discovery/a").info() == DeviceInfo{.name = "New", .manufacturer = "Acme"});
  rig.send("homeassistant/sensor/a/1/config", old_name);
  CHECK(rig.device("discovery/a").info().name == "Old");
}

TEST_CASE("only silence that discovery has reason to expect is a problem") {
  Rig rig;
  announce(rig, "binary_sensor/door/d", "door", R"("stat_t":"door")");
  announce(rig, "sensor/probe/t", "probe", R"("stat_t":"probe")");
  rig.send("door", "on");
  rig.send("probe", "1");
  rig.wait(26h);
  CHECK(!rig.device("discovery/door").problem());
  CHECK(rig.device("discovery/probe").problem());
}

TEST_CASE("text from a discovered topic becomes a number only by JSON's rules") {
  Rig rig(source_with("no_reading = [-127]"));
  announce(rig, "sensor/a/v", "a", R"("stat_t":"v")");
  const std::pair<const char*, const char*> rows[] = {
      {" -0.50\r\n", "-0.5"}, {"1e3", "1000.0"}, {"18446744073709551615", "18446744073709551615"},
      {"007", "\"007\""},     {"1.", "\"1.\""},  {"+1", "\"+1\""},
      {"none", "\"none\""},   {"TRUE", "true"},  {"-NaN", "true"},
      {"None", "true"},       {"-127", "true"},  {"", "true"}};
  for (const auto& [payload, value] : rows) {
    rig.send("v", payload);
    CHECK(rig.readings("discovery/a") == "sensor.v="s + value);
  }
  CHECK(rig.send("v", "\xff") == "rejected");
  CHECK(rig.send("v", "{\"cut") == "rejected");
}

TEST_CASE("name, base_topic and the lists work on discovery, beside the default source") {
  Rig rig(
      source_with("name = \"two\"\nbase_topic = \"x/y\"\nexclude = [\"*.noise\"]\nexclude_devices "
                  "= [\"two/b\"]"));
  for (const char* address :
       {"x/y/sensor/a/t", "x/y/sensor/a/noise", "x/y/sensor/b/t", "homeassistant/sensor/a/t"}) {
    rig.send(address + "/config"s, R"({"stat_t":"t"})");
  }
  rig.restart();
  rig.send("t", "1");
  CHECK(rig.ids() == "discovery/a,two/a");
  CHECK(rig.readings("two/a") == "sensor.t=1");
}

TEST_CASE("forms that firmware really sends: one availability object, a null name, a tuple") {
  Rig rig;
  announce(rig, "lock/door/lock", "door",
           R"j("~":"locks/door","name":null,"stat_t":"~/state","stat_unlocked":"3","stat_jam":254,
               "avty":{"t":"~/link","pl_avail":true,"pl_not_avail":false},
               "val_tpl":"{% if value in ('5','6') %}3{% else %}{{value}}{% endif %}")j");
  rig.send("locks/door/state", "6");
  CHECK(rig.readings("discovery/door") == "lock.lock=\"unlocked\"");
  rig.send("locks/door/state", "254");
  rig.send("locks/door/link", "false");
  CHECK(rig.readings("discovery/door") == "lock.lock~\"jammed\"");
}

TEST_CASE("a config of the wrong shape is rejected, and the old one stays") {
  Rig rig;
  announce(rig, "sensor/a/v", "a", R"("stat_t":"v")");
  for (const char* payload : {"5", "[]", "null", "text", R"({"stat_t":["v"]})", R"({"dev":"a"})",
                              R"({"stat_t":"w","avty":["a/will"]})"}) {
    CHECK_MESSAGE(rig.send("homeassistant/sensor/a/v/config", payload) == "rejected", payload);
  }
  CHECK(rig.send("homeassistant/device/a/config", R"({"cmps":{"x":{"stat_t":"x"}}})") ==
        "rejected");
  CHECK(announce(rig, "sensor/a/v", "a", R"("stat_t":"v","avty":[{"t":"edgestate/status"}])") ==
        "ignored");
  rig.send("v", "1");
  CHECK(rig.readings("discovery/a") == "sensor.v=1");
}

TEST_CASE("discovery's advice names unsupported templates and refused entities, until they go") {
  Rig rig(source_with("max_entities = 2"));
  announce(rig, "sensor/a/boot", "a", R"j("stat_t":"a","val_tpl":"{{ now() }}")j");
  CHECK(rig.ids().empty());
  announce(rig, "sensor/a/ok", "a", R"("stat_t":"a")");
  CHECK(announce(rig, "sensor/b/late", "b", R"("stat_t":"b")") == "rejected");
  CHECK(announce(rig, "sensor/a/ok", "a", R"("stat_t":"a2")") == "applied");
  const std::string advice = rig.advice("discovery");
  CHECK(contains(advice, "1, in homeassistant/sensor/a/boot/config (the function now)"));
  CHECK(contains(advice, "homeassistant/sensor/b/late/config (the source has max_entities"));
  rig.send("homeassistant/sensor/a/boot/config", "");
  CHECK(announce(rig, "sensor/b/late", "b", R"("stat_t":"b")") == "applied");
  CHECK(rig.advice("discovery").empty());
}

TEST_CASE("a device has at most 1,000 entities, and configs at most half of the memory") {
  Rig rig("[store]\nmax_memory = \"1MiB\"");
  std::string config = R"({"dev":{"ids":"big"},"stat_t":"big","cmps":{)";
  for (int i = 0; i <= 1000; ++i) {
    config += '"' + std::to_string(i) + R"(":{"p":"sensor","name":"n"})" + (i < 1000 ? "," : "}}");
  }
  CHECK(rig.send("homeassistant/device/big/config", config) == "rejected");
  rig.send("big", "1");
  CHECK(std::ranges::count(rig.readings("discovery/big"), '=') == 1000);

  const std::uint64_t before = rig.store.stats().used_bytes;
  int accepted = 0;
  while (announce(rig, "sensor/d" + std::to_string(accepted), "d" + std::to_string(accepted),
                  R"("stat_t":"d","val_tpl":")" + std::string(4000, 'x') + '"') == "applied") {
    ++accepted;
  }
  CHECK(contains(rig.last.verdict.cause, "half of max_memory"));
  CHECK(accepted > 100);
  CHECK(rig.store.stats().used_bytes > before + 400'000);
}

}  // namespace
}  // namespace edgestate::test
