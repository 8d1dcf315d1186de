#include <algorithm>
#include <random>

#include "rig.hpp"

namespace edgestate::test::zigbee_home {
namespace {

const std::string inventory = "zigbee2mqtt/bridge/devices";
const std::string info = "zigbee2mqtt/bridge/info";
const std::string with_availability = R"({"config":{"availability":{"enabled":true}}})";
const std::string with_defaults = R"({"config":{"availability":{"enabled":false}}})";

std::string entry(const std::string& address, const std::string& name, const std::string& rest) {
  return R"({"ieee_address":")" + address + R"(","friendly_name":")" + name + "\"," + rest + "}";
}

std::string sensor(const std::string& name = "Freezer", const std::string& address = "0x1") {
  return entry(
      address, name,
      R"("type":"EndDevice","power_source":"Battery","definition":{"model":"TH","vendor":"V",
         "exposes":[{"property":"t","unit":"°C"},{"features":[{"property":"mix","features":[{"property":"ph","unit":"pH"}]}]}]})");
}

std::string bulb(const std::string& name = "Lamp") {
  return entry("0x2", name, R"j("type":"Router","power_source":"Mains (single phase)")j");
}

std::string plug() {
  return entry("0x3", "Plug", R"("type":"Router","endpoints":{"1":{"configured_reportings":[
      {"cluster":"genPowerCfg","maximum_report_interval":600},
      {"cluster":"genOnOff","maximum_report_interval":65535},
      {"cluster":"haElectricalMeasurement","maximum_report_interval":3600}]}})");
}

std::string list(const std::vector<std::string>& entries) {
  std::string text = R"([{"type":"Coordinator"})";
  for (const std::string& item : entries) {
    text += "," + item;
  }
  return text + "]";
}

TEST_CASE("zigbee: the inventory lists devices with their names and units, and nothing else") {
  Rig rig;
  rig.send("zigbee2mqtt/Lights", R"({"state":"ON"})");
  rig.send(inventory, list({sensor(), entry("0x8", "Off", R"("disabled":true)"),
                            entry("0x9", "New", R"("interview_state":"IN_PROGRESS")")}));
  CHECK(rig.send("zigbee2mqtt/Freezer/l1", R"({"t":1})") == "ignored");
  CHECK(rig.send("zigbee2mqtt/Off/availability", "offline") == "ignored");
  rig.restart();
  CHECK(rig.send("zigbee2mqtt/Lights", R"({"state":"ON"})") == "ignored");
  CHECK(rig.ids() == "zigbee2mqtt/Freezer");
  CHECK(rig.status("zigbee2mqtt/Freezer") == "silent unheard");
  CHECK_FALSE(rig.device("zigbee2mqtt/Freezer").problem());
  CHECK(rig.device("zigbee2mqtt/Freezer").description() ==
        Description{
            .info = {.name = "Freezer", .model = "TH", .manufacturer = "V", .power = "battery"},
            .units = {{"t", "°C"}, {"mix.ph", "pH"}}});
}

TEST_CASE("zigbee: a damaged or empty inventory changes nothing") {
  Rig rig;
  const std::string whole = list({sensor(), bulb()});
  rig.send(inventory, whole);
  for (const std::string& damaged :
       {""s, "[]"s, "{}"s, whole.substr(0, whole.size() / 2), list({sensor(), "7"}),
        list({sensor(), R"({"friendly_name":"x"})"}), list({sensor(), sensor("Twin")})}) {
    CHECK(rig.send(inventory, damaged) != "applied");
    CHECK(rig.ids() == "zigbee2mqtt/Freezer,zigbee2mqtt/Lamp");
    CHECK(rig.status("zigbee2mqtt/Lamp") == "silent unheard");
  }
}

TEST_CASE("zigbee: only what ought to report becomes a problem, and it is not forgotten") {
  Rig rig;
  rig.send(info, with_defaults);
  rig.send(inventory, list({sensor(), bulb(), plug()}));
  rig.send("zigbee2mqtt/Plug", R"({"power":1})");
  rig.wait(3h - 1s);
  CHECK(rig.store.groups().at(0).problems == 0);
  rig.restart(1h);
  rig.wait(5min);
  CHECK(rig.device("zigbee2mqtt/Plug").problem());
  CHECK(rig.store.groups().at(0).problems == 1);
  rig.wait(21h);
  CHECK(rig.device("zigbee2mqtt/Freezer").problem());
  rig.wait(24h * 100);
  CHECK(rig.store.groups().at(0).problems == 2);
  CHECK_FALSE(rig.device("zigbee2mqtt/Lamp").problem());
}

TEST_CASE("zigbee: a pinged device is online until the bridge says otherwise") {
  Rig rig;
  rig.replay(info, with_availability);
  rig.replay(inventory, list({bulb()}));
  rig.replay("zigbee2mqtt/Lamp/availability", R"({"state":"online"})");
  rig.wait(24h * 30);
  CHECK(rig.status("zigbee2mqtt/Lamp") == "online");
  rig.send("zigbee2mqtt/Lamp", R"({"state":"ON"})");
  rig.send("zigbee2mqtt/Lamp/availability", R"({"state":"offline"})");
  CHECK(rig.device("zigbee2mqtt/Lamp").problem());
  CHECK(rig.readings("zigbee2mqtt/Lamp") == R"(state~"ON")");
}

TEST_CASE("zigbee: the order of a replay changes nothing, on a first start or after changes") {
  const std::vector<std::pair<std::string, std::string>> retained{
      {info,
       R"({"config":{"availability":{"enabled":true},"devices":{"0x3":{"availability":false}}}})"},
      {inventory, list({sensor(), bulb(), plug()})},
      {"zigbee2mqtt/Freezer", R"({"t":4})"},
      {"zigbee2mqtt/Freezer/availability", "online"},
      {"zigbee2mqtt/Lamp/availability", "offline"},
      {"zigbee2mqtt/Plug/availability", "offline"},
      {"zigbee2mqtt/Lights", R"({"state":"ON"})"},
      {"zigbee2mqtt/Gone/availability", "offline"}};
  std::mt19937 random(1);
  for (int round = 0; round < 40; ++round) {
    Rig rig;
    if (round % 2 == 1) {
      rig.send(info, with_defaults);
      rig.send(inventory, list({sensor("Old name"), plug(), sensor("Gone", "0x7")}));
      rig.restart();
    }
    auto order = retained;
    std::ranges::shuffle(order, random);
    for (const auto& [topic, payload] : order) {
      rig.replay(topic, payload);
    }
    CAPTURE(round);
    CHECK(rig.ids() == "zigbee2mqtt/Freezer,zigbee2mqtt/Lamp,zigbee2mqtt/Plug");
    CHECK(rig.status("zigbee2mqtt/Freezer") == "online");
    CHECK(rig.readings("zigbee2mqtt/Freezer") == "t~4");
    CHECK(rig.status("zigbee2mqtt/Lamp") == "offline announced");
    CHECK(rig.status("zigbee2mqtt/Plug") == "silent unheard");
    CHECK(rig.store.groups().at(0).problems == 1);
  }
}

TEST_CASE("zigbee: state after the bridge's online is a copy, once and for five seconds") {
  Rig rig;
  rig.send(inventory, list({sensor(), plug()}));
  rig.send("zigbee2mqtt/Freezer", R"({"same":1,"other":2,"kept":3})");
  rig.wait(1h);
  rig.send("zigbee2mqtt/bridge/state", "online");
  rig.wait(4s);
  rig.send("zigbee2mqtt/Freezer", R"({"same":1,"other":9,"kept":null,"new":4})");
  CHECK(rig.readings("zigbee2mqtt/Freezer") == "kept=3 new~4 other~2 same=1");
  CHECK(rig.age("zigbee2mqtt/Freezer", "same") == 3'604'000);

  SUBCASE("a copy makes the time begin anew") {
    rig.wait(4s);
    rig.send("zigbee2mqtt/Plug", R"({"power":1})");
    CHECK(rig.status("zigbee2mqtt/Plug") == "silent unheard");
  }
  SUBCASE("the mark lapses") {
    rig.wait(5s);
    rig.send("zigbee2mqtt/Plug", R"({"power":1})");
    CHECK(rig.status("zigbee2mqtt/Plug") == "online");
  }
  SUBCASE("what the copy made stale stays so through a restart") {
    rig.restart();
    CHECK(rig.readings("zigbee2mqtt/Freezer") == "kept=3 new~4 other~2 same=1");
  }
  rig.send("zigbee2mqtt/Freezer", R"({"same":1})");
  CHECK(rig.age("zigbee2mqtt/Freezer", "same") == 0);
}

TEST_CASE("zigbee: with last_seen, a marked message is judged by its time") {
  Rig rig;
  const auto state = [&rig](int value, int seconds_ago) {
    rig.send("zigbee2mqtt/bridge/state", "online");
    rig.send("zigbee2mqtt/a", R"({"t":)" + std::to_string(value) + R"(,"last_seen":)" +
                                  std::to_string(start_seconds - seconds_ago) + "}");
    rig.wait(1ms);
    return rig.readings("zigbee2mqtt/a").substr(rig.readings("zigbee2mqtt/a").find(" t") + 1);
  };
  CHECK(state(1, 60) == "t=1");
  CHECK(state(2, 90) == "t=1");
  CHECK(state(3, 60) == "t~1");
  CHECK(state(4, 30) == "t=4");
  CHECK(rig.ingest.stats().late_readings == 0);
}

TEST_CASE("zigbee: the copy of a device that died long ago is no sign of a slow clock") {
  Rig rig;
  rig.send(inventory, list({sensor()}));
  for (int start = 0; start < 3; ++start) {
    rig.send("zigbee2mqtt/bridge/state", "online");
    rig.send(
        "zigbee2mqtt/Freezer",
        R"({"t":1,"last_seen":)" + std::to_string(start_seconds - std::int64_t{20} * 86'400) + "}");
    CHECK(rig.status("zigbee2mqtt/Freezer") == "silent timeout");
    rig.wait(1h);
  }
  CHECK(rig.device("zigbee2mqtt/Freezer").problem());
  CHECK(rig.ingest.stats().late_readings == 0);
}

TEST_CASE("zigbee: state after a group command is a guess, once for each entry") {
  Rig rig;
  rig.send(inventory, list({bulb()}));
  rig.send(
      "zigbee2mqtt/bridge/groups",
      R"([{"id":5,"friendly_name":"Up/Lights","members":[{"ieee_address":"0x2"},{"ieee_address":"0x2"}]}])");
  rig.restart();
  for (const char* topic : {"zigbee2mqtt/Up/Lights/set", "zigbee2mqtt/5/set/state"}) {
    rig.send("zigbee2mqtt/Lamp", R"({"state":"OFF"})");
    CHECK(rig.readings("zigbee2mqtt/Lamp") == R"(state="OFF")");
    rig.send(topic, "ON");
    for (int endpoint = 0; endpoint < 2; ++endpoint) {
      rig.send("zigbee2mqtt/Lamp", R"({"state":"ON"})");
      CHECK(rig.readings("zigbee2mqtt/Lamp") == R"(state~"ON")");
    }
  }
}

TEST_CASE("zigbee: renamed devices keep what they had, even if they swap names") {
  Rig rig;
  rig.send(inventory, list({sensor("A"), bulb("B")}));
  rig.send("zigbee2mqtt/A", R"({"t":1})");
  rig.wait(26h);
  rig.send("zigbee2mqtt/B", R"({"on":true})");
  rig.send("zigbee2mqtt/A", "");
  rig.send(inventory, list({sensor("B"), bulb("A")}));
  rig.send("zigbee2mqtt/B", R"({"t":1})");
  CHECK(rig.ids() == "zigbee2mqtt/A,zigbee2mqtt/B");
  CHECK(rig.readings("zigbee2mqtt/A") == "on=true");
  CHECK(rig.readings("zigbee2mqtt/B") == "t~1");
  CHECK(rig.device("zigbee2mqtt/B").problem());
  CHECK(rig.device("zigbee2mqtt/B").info().name == "B");
  rig.store.verify();
}

TEST_CASE("zigbee: a removed device goes, and one that left by itself is a problem") {
  Rig rig;
  rig.send(inventory, list({sensor(), bulb(), plug()}));
  rig.send("zigbee2mqtt/Lamp", "");
  CHECK(rig.ids() == "zigbee2mqtt/Freezer,zigbee2mqtt/Lamp,zigbee2mqtt/Plug");
  rig.send(inventory, list({plug()}));
  rig.restart();
  rig.replay(inventory, list({}));
  CHECK(rig.ids() == "zigbee2mqtt/Freezer");
  CHECK(rig.status("zigbee2mqtt/Freezer") == "offline announced");
  SUBCASE("until it is listed again") {
    rig.send(inventory, list({sensor()}));
    CHECK_FALSE(rig.device("zigbee2mqtt/Freezer").problem());
  }
  SUBCASE("or its topic is emptied") {
    rig.send("zigbee2mqtt/Freezer", "");
    rig.send(inventory, list({}));
    CHECK(rig.ids().empty());
  }
}

TEST_CASE("zigbee: a count that rises in the health message is a sign of life, and no reading") {
  Rig rig;
  rig.send(inventory, list({sensor(), plug()}));
  rig.send("zigbee2mqtt/bridge/health", R"({"devices":{"0x1":{"messages":4}}})");
  rig.wait(10min);
  rig.send("zigbee2mqtt/bridge/health",
           R"({"devices":{"0x1":{"messages":4},"0x3":{"messages":1}}})");
  CHECK(rig.status("zigbee2mqtt/Freezer") == "silent unheard");
  CHECK(rig.device("zigbee2mqtt/Plug").facts().last_heard == Moment::known(rig.now - 10min));
}

TEST_CASE("zigbee: the advice names each setting that is off, and no other") {
  Rig rig;
  rig.replay(info, with_defaults);
  CHECK(contains(rig.advice("zigbee2mqtt"), "max_packet_size"));
  rig.replay(inventory, list({}));
  CHECK((contains(rig.advice("zigbee2mqtt"), "availability") &&
         contains(rig.advice("zigbee2mqtt"), "last_seen")));
  rig.send(info, R"({"config":{"availability":true,"advanced":{"last_seen":"epoch"}}})");
  CHECK(rig.advice("zigbee2mqtt").empty());
}

}  // namespace
}  // namespace edgestate::test::zigbee_home
