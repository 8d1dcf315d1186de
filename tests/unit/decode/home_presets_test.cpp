#include "rig.hpp"

namespace edgestate::test {
namespace {

TEST_CASE("zigbee2mqtt: a bridge's outage is one event, and covers devices first seen during it") {
  Rig rig;
  rig.send("zigbee2mqtt/a", R"({"t":1})");
  rig.send("zigbee2mqtt/b", R"({"t":1})");
  rig.send("zigbee2mqtt/bridge/state", R"({"state":"offline"})");
  rig.send("zigbee2mqtt/c/availability", "online");
  CHECK(rig.events() == "zigbee2mqtt//bridge down");
  CHECK(rig.status("zigbee2mqtt/a") == "offline bridge");
  CHECK(rig.status("zigbee2mqtt/c") == "offline bridge");
  rig.send("zigbee2mqtt/bridge/state", "");
  CHECK(rig.events() == "zigbee2mqtt//bridge up");
  CHECK(rig.status("zigbee2mqtt/c") == "online");
}

TEST_CASE("zigbee2mqtt: availability starts the silence timer, and never restarts it") {
  Rig rig;
  rig.send("zigbee2mqtt/a/availability", "online");
  rig.wait(24h);
  rig.send("zigbee2mqtt/a/availability", R"( {"state":"Online"})");
  CHECK(rig.status("zigbee2mqtt/a") == "online");
  rig.wait(2h);
  CHECK(rig.status("zigbee2mqtt/a") == "silent timeout");
}

TEST_CASE("zigbee2mqtt: advises last_seen until it has seen it") {
  Rig rig;
  CHECK(rig.advice("zigbee2mqtt").empty());
  rig.send("zigbee2mqtt/a", R"({"t":1})");
  CHECK(contains(rig.advice("zigbee2mqtt"), "last_seen"));
  rig.replay("zigbee2mqtt/b", R"({"t":1,"last_seen":"2026-03-01T10:59:00+01:00"})");
  CHECK(rig.advice("zigbee2mqtt").empty());
  CHECK(rig.age("zigbee2mqtt/b", "last_seen") == 60'000);
  CHECK(rig.status("zigbee2mqtt/b") == "online");
}

TEST_CASE("zigbee2mqtt: reserved words count only in their places") {
  Rig rig;
  for (const char* name : {"set", "availability", "Garden/bridge", "a//b", "a/", "bridge"}) {
    rig.send("zigbee2mqtt/"s + name, R"({"t":1})");
  }
  CHECK(rig.ids() == "zigbee2mqtt/Garden/bridge,zigbee2mqtt/availability,zigbee2mqtt/set");
  CHECK(rig.send("zigbee2mqtt/a", R"({"t":)") == "rejected");
  CHECK(rig.send("zigbee2mqtt/a/availability", R"({"state":)") == "ignored");
  CHECK(rig.send("zigbee2mqtt", "{}") == "ignored");
}

TEST_CASE("an ignored message is no sign of life") {
  Rig rig;
  rig.send("tele/a/STATE", R"({"t":1})");
  rig.wait(16min);
  CHECK(rig.send("stat/a/RESULT", R"({"TelePeriod":60,"POWERx":1})") == "ignored");
  CHECK(rig.send("tele/a/STATE", "[1]") == "ignored");
  CHECK(rig.send("stat/a/STATUS10", R"({"Other":{}})") == "ignored");
  CHECK(rig.status("tasmota/a") == "silent timeout");
}

TEST_CASE("tasmota: Time dates only a replay, and only with a zone") {
  Rig rig;
  rig.send("tele/a/STATE", R"({"Time":"2026-03-01T09:59:00Z"})");
  rig.replay("tele/b/STATE", R"({"Time":"2026-03-01T09:59:00+00:00"})");
  rig.replay("tele/c/STATE", R"({"Time":"2026-03-01T09:59:00"})");
  CHECK(rig.age("tasmota/a", "Time") == 0);
  CHECK(rig.age("tasmota/b", "Time") == 60'000);
  CHECK(rig.age("tasmota/c", "Time") == -1);
}

TEST_CASE("tasmota: numbered keys, and words that were changed to digits") {
  Rig rig;
  rig.send("stat/a/RESULT", R"({"Shutter1":{"Position":4},"Channel":[1,2],"CT2":1,"POWER12":"1"})");
  rig.send("stat/a/POWER", "1");
  CHECK(rig.readings("tasmota/a") == R"(Channel=[1,2] POWER=1 POWER12="1" Shutter1.Position=4)");
  CHECK(rig.send("cmnd/stat/POWER", "ON") == "ignored");
  CHECK(rig.send("tele/STATE", R"({"t":1})") == "ignored");
}

TEST_CASE("tasmota: only ZbReceived puts a device behind a bridge, even one that is left out") {
  Rig rig("[[source]]\npreset = \"tasmota\"\nexclude_devices = [\"tasmota/zb\"]");
  rig.send("tele/zb/1/SENSOR", R"({"ZbReceived":{"t":1}})");
  rig.send("tele/zb/2/SENSOR", R"({"t":1})");
  rig.send("tele/zb/LWT", "Offline");
  CHECK(rig.ids() == "tasmota/zb/1,tasmota/zb/2");
  CHECK(rig.status("tasmota/zb/1") == "offline bridge");
  CHECK(rig.status("tasmota/zb/2") == "online");
}

TEST_CASE("shelly: a field stays fresh while its device is heard from") {
  Rig rig;
  rig.send("shellies/a/sensor/state", "open");
  rig.wait(24h);
  rig.send("shellies/a/sensor/battery", "90");
  rig.wait(24h);
  CHECK(rig.readings("shelly/a") == R"(sensor.battery=90 sensor.state="open")");
  rig.wait(2h);
  CHECK(rig.readings("shelly/a") == R"(sensor.battery~90 sensor.state~"open")");
}

TEST_CASE("shelly: ts dates only a replay") {
  Rig rig;
  const char* payload = R"({"method":"NotifyStatus","params":{"ts":1772359190.25,"sys":{"a":1}}})";
  rig.send("a/events/rpc", payload);
  rig.replay("b/events/rpc", payload);
  CHECK(rig.age("shelly/a", "sys.a") == 0);
  CHECK(rig.age("shelly/b", "sys.a") == 9750);
}

TEST_CASE("shelly: a status topic must name a component, and an empty one deletes it") {
  Rig rig;
  for (const char* level : {"em_1:0", "switch:10", "Switch:0", "switch:", ":0", "1a:0", "job"}) {
    rig.send("a/status/"s + level, R"({"v":1})");
  }
  rig.send("a/status/switch:10", "");
  CHECK(rig.readings("shelly/a") == "em_1:0.v=1");
  CHECK(rig.send("shellies/a/input_event/0", R"({"event":)") == "rejected");
}

TEST_CASE("esphome: an offline that comes before the first reading is remembered") {
  Rig rig;
  rig.replay("a/status", "offline");
  CHECK(rig.ids().empty());
  rig.replay("a/switch/s/state", "ON");
  CHECK(rig.status("esphome/a") == "offline announced");
  rig.send("a/sensor/t/state", "nan");
  CHECK(rig.status("esphome/a") == "offline announced");
  rig.send("a/sensor/t/state", "1");
  CHECK(rig.status("esphome/a") == "online");
}

TEST_CASE("esphome: sensors age, and what is sent on change does not") {
  Rig rig;
  rig.send("a/sensor/t/state", "1");
  rig.send("a/binary_sensor/door/state", "ON");
  rig.wait(16min);
  CHECK(rig.readings("esphome/a") == R"(binary_sensor.door="ON" sensor.t~1)");
}

TEST_CASE("clearing a dead node's retained topic does not make its other readings fresh") {
  Rig rig;
  rig.replay("a/switch/s/state", "ON");
  rig.replay("a/switch/old/state", "ON");
  rig.send("a/switch/old/state", "");
  CHECK(rig.readings("esphome/a") == R"(switch.s~"ON")");
}

}  // namespace
}  // namespace edgestate::test
