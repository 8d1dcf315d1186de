// Sources that ask their devices for state, and the names and units that sources know.

#include "rig.hpp"

namespace edgestate::test::asking {
namespace {

std::string asks(const std::string& preset) {
  return "[[source]]\npreset = \"" + preset + "\"\nrequest_state = true\n";
}

/// The topics published since the last call, each with a star if it has a payload.
std::string sent(Rig& rig, Duration over = 0s) {
  for (const BootTime end = rig.now + over; rig.now < end; rig.wait(100ms)) {
    rig.ingest.step(rig.now);
  }
  std::string topics;
  for (const Publication& publication : std::exchange(rig.published, {})) {
    topics +=
        (topics.empty() ? "" : " ") + publication.topic + (publication.payload.empty() ? "" : "*");
  }
  return topics;
}

std::string unit(const Rig& rig, std::string_view id, const std::string& field) {
  return rig.device(id).description().units[field];
}

TEST_CASE("shelly: each device is asked once after each gap, and its reply makes it fresh") {
  Rig rig(asks("shelly"));
  const std::string reply = R"({"id":1,"result":{"sys":{"uptime":5},"switch:0":{"output":true}}})";
  rig.replay("other/online", "true");
  rig.replay("shellyplug-1/online", "true");
  rig.replay("shellies/old/online", "true");
  rig.send("shellyplug-1/events/rpc", reply);
  CHECK(sent(rig) == "shellyplug-1/rpc* shellies/old/rpc* shellies/old/command*");
  rig.lose_broker();
  rig.replay("shellyplug-1/online", "true");
  CHECK(rig.readings("shelly/shellyplug-1") == "switch:0.output~true sys.uptime~5");
  CHECK(sent(rig) == "shellyplug-1/rpc*");
  rig.send("shellyplug-1/events/rpc", reply);
  CHECK(rig.readings("shelly/shellyplug-1") == "switch:0.output=true sys.uptime=5");
}

TEST_CASE("sparkplug: after a restart, each known node is asked without waiting for its data") {
  Rig rig(asks("sparkplug"));
  // One metric named "a", whose Int32 is 1.
  const std::string birth = "\x12\x07\x0a\x01\x61\x20\x03\x50\x01";
  for (const char* topic :
       {"spBv1.0/g/NBIRTH/one", "spBv1.0/g/DBIRTH/one/pump", "spBv1/0/g/NBIRTH/two"}) {
    REQUIRE(rig.send(topic, birth) == "applied");
  }
  CHECK(sent(rig, 2s).empty());
  rig.restart();
  CHECK(sent(rig, 100ms) == "spBv1.0/g/NCMD/one*");
  // Otherwise an idle gateway would ask only one node a second.
  CHECK(rig.ingest.next_due() <= rig.now);
  CHECK(sent(rig, 5min) == "spBv1.0/g/NCMD/two*");
  CHECK(rig.ingest.next_due() == BootTime::max());
}

TEST_CASE("victron: keep-alives go out only when asked for, and ask for all after a gap") {
  const std::string serial = "N/p/system/0/Serial";
  Rig quiet;
  quiet.replay(serial, R"({"value":"p"})");
  CHECK(sent(quiet, 1min).empty());
  CHECK(contains(quiet.advice("victron"), "request_state"));

  Rig rig(asks("victron"));
  rig.replay(serial, R"({"value":"p"})");
  CHECK(sent(rig, 45s) == "R/p/keepalive R/p/keepalive*");
  rig.lose_broker();
  CHECK(sent(rig, 1s) == "R/p/keepalive");
  sent(rig, 298s);
  CHECK(sent(rig, 2s) == "R/p/keepalive");
}

TEST_CASE("zwave: nodes are offline while either the program or its driver is") {
  Rig rig;
  rig.send("zwave/Hall/status", "true");
  rig.send("zwave/driver/status", "false");
  rig.send("zwave/_CLIENTS/ui/status", R"({"value":true})");
  CHECK(rig.status("zwave/Hall") == "offline bridge");
  rig.send("zwave/driver/status", "true");
  rig.wait(24h);
  rig.send("zwave/Hall/status", "true");
  rig.wait(1h);
  CHECK(rig.status("zwave/Hall") == "silent timeout");
  rig.send("zwave/Hall/lastActive", std::to_string((start_seconds + 24 * 3600LL) * 1000));
  CHECK(rig.status("zwave/Hall") == "online");
}

TEST_CASE("frigate: a quiet zone is no problem, and a quiet camera is") {
  Rig rig;
  rig.send("frigate/porch/person", "0");
  rig.send("frigate/drive/person", "0");
  rig.send("frigate/stats", R"({"cameras":{"drive":{"camera_fps":5}}})");
  rig.restart();
  rig.wait(1h);
  CHECK_FALSE(rig.device("frigate/porch").problem());
  CHECK(rig.device("frigate/drive").problem());
}

TEST_CASE("names and units come from every source that has them, and survive a restart") {
  Rig rig;
  rig.send("application/1/device/0011223344556677/event/up",
           R"({"deviceInfo":{"deviceName":"Well"},"rxInfo":[{"rssi":-90}]})");
  rig.send("v3/farm/devices/soil-3/up",
           R"({"uplink_message":{"version_ids":{"brand_id":"acme"}}})");
  rig.replay("homie/a/$name", "Boiler");
  rig.replay("homie/a/flow/t/$unit", "°C");
  rig.send("homie/a/flow/t", "48");
  rig.replay(
      "homie/5/b/$description",
      R"({"name":"Tank","nodes":{"n":{"properties":{"p":{"datatype":"float","unit":"L"}}}}})");
  rig.send("homie/5/b/n/p", "3");
  rig.send("senml/c", R"([{"bu":"Cel","n":"t","v":1},{"n":"p","u":"Pa","v":2}])");
  // A metric "a" whose property engUnit is "bar".
  rig.send("spBv1.0/g/NBIRTH/n",
           "\x12\x1b\x0a\x01\x61\x20\x03\x50\x01\x4a\x12\x0a\x07"
           "engUnit"
           "\x12\x07\x08\x0c\x42\x03"
           "bar");
  rig.send("tele/d/SENSOR",
           R"({"DS18B20":{"Temperature":70},"ENERGY":{"Power":4},"TempUnit":"F"})");
  rig.send("e/status/switch:0", R"({"apower":4,"temperature":{"tC":40}})");
  rig.send("f/climate/hall/current_temperature/state", "20");
  rig.send("rtl_433/pi/events", R"({"model":"M","wind_avg_km_h":3,"temperature_F":70})");
  rig.restart();

  CHECK(rig.device("chirpstack/0011223344556677").info().name == "Well");
  CHECK(unit(rig, "chirpstack/0011223344556677", "lora.rssi") == "dBm");
  CHECK(rig.device("ttn/farm/soil-3").info() ==
        DeviceInfo{.name = "soil-3", .manufacturer = "acme"});
  CHECK(rig.device("homie/a").info().name == "Boiler");
  CHECK(unit(rig, "homie/a", "flow.t") == "°C");
  CHECK(rig.device("homie/b").info().name == "Tank");
  CHECK(unit(rig, "homie/b", "n.p") == "L");
  CHECK(unit(rig, "senml/c", "t") == "°C");
  CHECK(unit(rig, "senml/c", "p") == "Pa");
  CHECK(unit(rig, "sparkplug/g/n", "a") == "bar");
  CHECK(unit(rig, "tasmota/d", "DS18B20.Temperature") == "°F");
  CHECK(unit(rig, "tasmota/d", "ENERGY.Power") == "W");
  CHECK(unit(rig, "shelly/e", "switch:0.apower") == "W");
  CHECK(unit(rig, "shelly/e", "switch:0.temperature.tC") == "°C");
  CHECK(unit(rig, "esphome/f", "climate.hall.current_temperature") == "°C");
  CHECK(unit(rig, "rtl_433/M", "wind_avg_km_h") == "km/h");
  CHECK(unit(rig, "rtl_433/M", "temperature_F") == "°F");
}

}  // namespace
}  // namespace edgestate::test::asking
