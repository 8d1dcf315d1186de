#include "gateway/decode/sources.hpp"
#include "rig.hpp"

namespace edgestate::test {
namespace {

using Filters = std::vector<std::string>;

std::string source_of(Rig& rig, std::string_view topic) {
  rig.send(topic, "1");
  return std::string(rig.last.source);
}

std::string command_topic_of(const Rig& rig, std::string_view id) {
  const std::optional<CommandTopic> command = rig.ingest.command_topic(id);
  return command ? command->topic + (command->retained ? " retained" : "") : "none";
}

TEST_CASE("root-level filters do not swallow other presets' topics") {
  Rig rig;
  CHECK(source_of(rig, "devices/sensor/a/state") == "native");
  CHECK(source_of(rig, "devices/sensor/a/state/state") == "native");
  CHECK(source_of(rig, "zigbee2mqtt/status") == "zigbee2mqtt");
  CHECK(source_of(rig, "zigbee2mqtt/tele/STATE") == "zigbee2mqtt");
  CHECK(source_of(rig, "tele/status/LWT") == "tasmota");
  CHECK(source_of(rig, "homie/light/desk/state") == "homie");
  CHECK(source_of(rig, "senml/online") == "senml");
  CHECK(source_of(rig, "shellies/sensor/x/state") == "shelly");
  CHECK(source_of(rig, "rtl_433/status/events") == "rtl_433");
  CHECK(source_of(rig, "home/stat/LWT") == "openmqttgateway");
  CHECK(source_of(rig, "home/sensor/x/state") == "esphome");
}

TEST_CASE("the user's sources come first, in the file's order") {
  Rig rig(R"([[source]]
             name = "first"
             topic = "+/{device}"
             [[source]]
             name = "second"
             topic = "zigbee2mqtt/{device}/#")");
  CHECK(source_of(rig, "zigbee2mqtt/a") == "first");
  CHECK(source_of(rig, "zigbee2mqtt/a/b") == "second");
  CHECK(rig.ids() == "first/a,second/a");
}

TEST_CASE("tuning a preset does not move its root-level filters ahead of the others") {
  Rig rig(R"([[source]]
             preset = "esphome"
             exclude = ["sensor.uptime"])");
  CHECK(source_of(rig, "devices/sensor/a/state") == "native");
  rig.send("n/sensor/uptime/state", "5");
  rig.send("n/sensor/t/state", "6");
  CHECK(rig.readings("esphome/n") == "sensor.t=6");
}

TEST_CASE("the gateway's own topics never become devices") {
  Rig rig(
      "[mqtt]\npublish_prefix = \"site/gw\"\n[[source]]\nname = \"x\"\ntopic = "
      "\"site/{device}/#\"");
  CHECK(rig.send("site/gw/events", R"({"type":"status"})") == "ignored");
  CHECK(rig.send("site/gw2/events", "1") == "applied");
  CHECK(rig.ids(Scope::stored) == "x/gw2");

  Rig plain;
  CHECK(plain.send("edgestate/status", "online") == "ignored");
  CHECK(plain.ids(Scope::stored).empty());
}

TEST_CASE("subscriptions cover the sources and do not overlap") {
  const auto filters = [](std::string_view toml) {
    return subscription_filters(parse_config(toml, "test.toml").sources);
  };
  CHECK(filters("") == Filters{"#"});
  CHECK(filters("[mqtt]\npresets = []").empty());
  CHECK(filters("[mqtt]\npresets = [\"rtl_433\", \"homie\"]") ==
        Filters{"rtl_433/+/+", "rtl_433/+/+/+", "homie/#"});
  CHECK(
      filters(
          "[mqtt]\npresets = [\"homie\"]\n[[source]]\nname = \"h\"\ntopic = \"homie/{device}\"") ==
      Filters{"homie/#"});
}

TEST_CASE("name, base_topic and the lists work on every preset") {
  struct Sample {
    std::string preset;
    std::string topic;
    std::string payload;
    std::string device;
    std::string field;
  };
  const Sample samples[] = {
      {"native", "g/a/state", R"({"t":1})", "g/a", "t"},
      {"zigbee2mqtt", "a", R"({"t":1})", "a", "t"},
      {"tasmota", "tele/a/SENSOR", R"({"t":1})", "a", "t"},
      {"shelly", "a/relay/0", "1", "a", "relay.0"},
      {"esphome", "a/sensor/t/state", "1", "a", "sensor.t"},
      {"rtl_433", "pi/events", R"({"model":"a","t":1})", "a", "t"},
      {"openmqttgateway", "gw/BTtoMQTT/AABBCCDDEEFF", R"({"model":"m","t":1})", "AABBCCDDEEFF",
       "t"},
      {"homie", "a/n/t", "1", "a", "n.t"},
      {"valetudo", "a/n/t", "1", "a", "n.t"},
      {"zwave", "a/49/0/t", "1", "a", "49.0.t"},
      {"wled", "a/g", "1", "a", "brightness"},
      {"victron", "p/tank/0/Level", R"({"value":1})", "p/tank/0", "Level"},
      {"frigate", "a/person", "1", "a", "person"},
      {"thin-edge", "device/a///m/", R"({"t":1})", "a", "t"},
      {"chirpstack", "1/device/0011223344556677/event/up", R"({"deviceInfo":{},"object":{"t":1}})",
       "0011223344556677", "t"},
      {"ttn", "app/devices/a/up", R"({"uplink_message":{"decoded_payload":{"t":1}}})", "app/a",
       "t"},
      {"senml", "a", R"([{"n":"t","v":1}])", "a", "t"},
      {"sparkplug", "g/NDATA/a", "\x12\x05\x0a\x01t\x50\x01", "g/a", "t"},
  };
  // All but discovery, which needs a config first.
  REQUIRE(std::size(samples) + 1 == preset_names().size());
  for (const Sample& sample : samples) {
    INFO(sample.preset);
    const std::string source =
        "[[source]]\npreset = \"" + sample.preset + "\"\nname = \"two\"\nbase_topic = \"x/y\"\n";
    const auto devices_with = [&](const std::string& keys) {
      Rig rig(source + keys);
      rig.send("x/y/" + sample.topic, sample.payload);
      return rig.ids().empty() ? "" : rig.ids() + " " + rig.readings(rig.ids());
    };
    const std::string only_this = "include = [\"" + sample.field + "\"]\n";
    const std::string stored = "two/" + sample.device + " " + sample.field + "=1";
    CHECK(devices_with(only_this) == stored);
    CHECK(devices_with(only_this + "include_devices = [\"two/*\"]") == stored);
    CHECK(devices_with("include_devices = [\"two/other\"]").empty());
    CHECK(devices_with("exclude_devices = [\"two/*\"]").empty());
    CHECK(devices_with("exclude = [\"*\"]").empty());
    CHECK(devices_with(only_this + "no_reading = [1]").empty());
  }
}

TEST_CASE("two Zigbee networks sit side by side") {
  Rig rig("[[source]]\npreset = \"zigbee2mqtt\"\nname = \"garage\"\nbase_topic = \"z2m-garage\"");
  rig.send("zigbee2mqtt/Lamp", R"({"state":"ON"})");
  rig.send("z2m-garage/Lamp", R"({"state":"OFF"})");
  rig.send("z2m-garage/bridge/state", "offline");
  CHECK(rig.status("zigbee2mqtt/Lamp") == "online");
  CHECK(rig.status("garage/Lamp") == "offline bridge");
  CHECK(rig.device("garage/Lamp").ttl().length() == 25h);
}

TEST_CASE("a preset with a base_topic and no name takes the default's place") {
  Rig rig("[[source]]\npreset = \"zigbee2mqtt\"\nbase_topic = \"z2m/\"");
  CHECK(rig.send("zigbee2mqtt/Lamp", R"({"a":1})") == "unclaimed");
  CHECK(rig.send("z2m/Lamp", R"({"a":1})") == "applied");
  CHECK(rig.ids() == "zigbee2mqtt/Lamp");
}

TEST_CASE("each message is counted once, and for its source, across a reload too") {
  Rig rig;
  rig.send("tele/a/STATE", R"({"a":1})");
  rig.send("tele/a/STATE", "{");
  rig.send("tele/a/INFO1", "{}");
  rig.send("nobody/here", "1");
  rig.ingest.reconfigure(parse_config("[mqtt]\npresets = [\"tasmota\", \"ttn\"]", "t").sources);
  const IngestStats stats = rig.ingest.stats();
  CHECK(stats.applied == 1);
  CHECK(stats.rejected == 1);
  CHECK(stats.ignored == 2);
  REQUIRE(stats.sources.size() == 2);
  CHECK(stats.sources[0].name == "tasmota");
  CHECK(stats.sources[0].messages == 3);
  CHECK(stats.sources[1].messages == 0);
}

TEST_CASE("topics that no source takes are listed, with look-alikes but without known chatter") {
  Rig rig;
  rig.send("farm/pump", "1");
  rig.send("factory/line/3/state", "running");
  rig.send("farm/pump", "2");
  rig.send("rtl_433/pi/devices/Nexus/1/humidity", "40");
  rig.send("cmnd/plug/POWER", "ON");
  const std::vector<UnappliedMessage> topics = rig.ingest.unclaimed();
  REQUIRE(topics.size() == 2);
  CHECK(topics[0].topic == "farm/pump");
  CHECK(topics[0].messages == 2);
  CHECK(topics[1].topic == "factory/line/3/state");
}

TEST_CASE("the lists of rejects and unclaimed topics are bounded, short and printable") {
  Rig rig;
  for (int i = 0; i < 300; ++i) {
    rig.send("nobody/" + std::to_string(i), "");
    rig.send("devices/g/" + std::to_string(i) + "/state", "\x1b\xff" + std::string(1000, 'x'));
  }
  CHECK(rig.ingest.unclaimed().size() == 100);
  const std::vector<UnappliedMessage> rejects = rig.ingest.rejects();
  REQUIRE(rejects.size() == 100);
  CHECK(rejects[0].topic == "devices/g/299/state");
  CHECK(rejects[0].payload == "\\x1b\\xff" + std::string(254, 'x') + "…");
  CHECK(rejects[99].topic == "devices/g/200/state");
}

TEST_CASE("an id gives the topic on which its device takes commands") {
  const Rig rig(R"([[source]]
                   preset = "zigbee2mqtt"
                   name = "garage"
                   base_topic = "z2m/garage"
                   [[source]]
                   name = "barn"
                   topic = "farm/{device}/{device}/data"
                   command_topic = "farm/{device}/set/{device}"
                   [[source]]
                   name = "mute"
                   topic = "mute/{device}")");
  CHECK(command_topic_of(rig, "g/a") == "devices/g/a/delta retained");
  CHECK(command_topic_of(rig, "zigbee2mqtt/Hall/Lamp 2") == "zigbee2mqtt/Hall/Lamp 2/set");
  CHECK(command_topic_of(rig, "garage/Door") == "z2m/garage/Door/set");
  CHECK(command_topic_of(rig, "barn/east/pump") == "farm/east/set/pump");
  for (const char* id :
       {"g", "g/a/b", "g/+", "g/#", "g/\x01", "g/\uFFFF", "barn/east", "barn/a/b/c", "mute/a",
        "tasmota/plug", "zigbee2mqtt//bridge", "zigbee2mqtt/bridge/request"}) {
    INFO(std::string(id));
    CHECK(command_topic_of(rig, id) == "none");
  }
}

}  // namespace
}  // namespace edgestate::test
