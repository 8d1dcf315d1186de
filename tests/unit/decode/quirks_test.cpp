#include <algorithm>
#include <array>

#include "rig.hpp"

namespace edgestate::test {
namespace {

constexpr std::string_view sleep_notice = R"({"DeepSleep":{"DeepSleep":1000,"Wakeup":4600}})";

TEST_CASE("a Shelly's name of several levels does not depend on the order of the replay") {
  std::array<std::pair<std::string, std::string>, 5> retained{{
      {"shellies/a/b/c/announce", R"({"id":"x"})"},
      {"shellies/a/b/c/online", "true"},
      {"shellies/a/b/c/relay/0", "on"},
      {"shellies/a/b/online", "true"},
      {"shellies/a/b/roller/0/pos", "40"},
  }};
  do {
    Rig rig;
    for (const auto& [topic, payload] : retained) {
      rig.replay(topic, payload);
    }
    REQUIRE(rig.ids() == "shelly/a/b,shelly/a/b/c");
    CHECK(rig.readings("shelly/a/b") == "roller.0.pos~40");
    CHECK(rig.readings("shelly/a/b/c") == R"(relay.0~"on")");
  } while (std::ranges::next_permutation(retained).found);
}

TEST_CASE("a Shelly keeps its own values when another turns up under its name") {
  Rig rig;
  rig.send("shellies/a/relay/0", "on");
  rig.send("shellies/a/b/relay/0", "off");
  rig.wait(3s);
  rig.send("shellies/a/b/online", "true");
  CHECK(rig.readings("shelly/a") == R"(relay.0="on")");
  CHECK(rig.readings("shelly/a/b") == R"(relay.0="off")");
  CHECK(rig.age("shelly/a/b", "relay.0") == 3000);
}

TEST_CASE("a Shelly that is left out does not feed a shorter name") {
  Rig rig("[[source]]\npreset = 'shelly'\nexclude_devices = 'shelly/a/b'");
  rig.send("shellies/a/b/online", "true");
  CHECK(rig.send("shellies/a/b/relay/0", "on") == "ignored");
  CHECK(rig.ids().empty());
}

TEST_CASE("999 is no reading only from a Shelly's probe") {
  Rig rig;
  rig.send("shellies/a/ext_humidity/0", "50");
  rig.send("shellies/a/ext_humidity/0", "999.00");
  rig.send("shellies/a/ext_temperatures", R"({"0":{"tC":999},"1":{"tC":4}})");
  rig.send("shellies/a/relay/0/power", "999");
  CHECK(rig.readings("shelly/a") == "ext_humidity.0~50 ext_temperatures.1.tC=4 relay.0.power=999");
}

TEST_CASE("a Shelly's passing keys end with a whole status, not with a change") {
  Rig rig;
  const auto notify = [&rig](const std::string& method, const std::string& params) {
    rig.send("s/events/rpc", R"({"method":")" + method + R"(","params":)" + params + "}");
  };
  notify("NotifyStatus", R"({"switch:1":{"errors":["x"]},"switch:10":{"timer_duration":5}})");
  notify("NotifyStatus", R"({"switch:1":{"id":1}})");
  CHECK(contains(rig.readings("shelly/s"), "errors"));
  rig.send("s/status/switch:1", R"({"id":1})");
  CHECK(rig.readings("shelly/s") == "switch:1.id=1 switch:10.timer_duration=5");
  notify("NotifyFullStatus", R"({"switch:10":{"errors":["y"]}})");
  CHECK(rig.readings("shelly/s") == R"(switch:1.id=1 switch:10.errors=["y"])");
}

TEST_CASE("a Tasmota switch's action is its state only if it is ON or OFF") {
  Rig rig;
  rig.send("stat/a/RESULT", R"({"Switch1":{"Action":"OFF"}})");
  CHECK(rig.send("stat/a/RESULT", R"({"Switch1":{"Action":"TOGGLE"}})") == "ignored");
  CHECK(rig.send("stat/a/RESULT", R"({"Button1":{"Action":"ON"}})") == "ignored");
  CHECK(rig.readings("tasmota/a") == R"(Switch1="OFF")");
}

TEST_CASE("a Tasmota that sleeps is no problem until it is overdue") {
  Rig rig;
  for (int night = 0; night < 3; ++night) {
    rig.send("tele/a/LWT", "Online");
    rig.send("tele/a/SENSOR", R"({"t":1})");
    rig.send("tele/a/DEEPSLEEP", sleep_notice);
    rig.wait(45s);
    rig.send("tele/a/LWT", "Offline");
    rig.wait(1h);
    rig.replay("tele/a/LWT", "Offline");
    CHECK(rig.readings("tasmota/a") == "t=1");
    CHECK(rig.events().empty());
  }
  rig.wait(7min);
  CHECK(rig.device("tasmota/a").problem());
  CHECK(rig.readings("tasmota/a") == "t~1");
}

TEST_CASE("a Tasmota's Offline counts once it is awake, or if its notice is no use") {
  Rig rig;
  rig.send("tele/a/DEEPSLEEP", sleep_notice);
  rig.send("tele/a/LWT", "Online");
  rig.replay("tele/b/DEEPSLEEP", sleep_notice);
  rig.send("tele/c/DEEPSLEEP", R"({"DeepSleep":{"DeepSleep":1000,"Wakeup":0}})");
  for (const std::string name : {"a", "b", "c"}) {
    rig.send("tele/" + name + "/LWT", "Offline");
    CHECK(rig.status("tasmota/" + name) == "offline announced");
  }
  rig.send("tele/a/LWT", "Online");
  CHECK(rig.device("tasmota/a").ttl().length() == 15min);
}

TEST_CASE("a number may lack its leading zero") {
  Rig rig;
  rig.send("devices/g/a/state", R"({"a":-.5,"b":".5","c":[.25]})");
  rig.send("devices/g/a/state/d", " +.5e1\r\n");
  rig.send("devices/g/a/state/e", ".5 kWh");
  rig.send("devices/g/a/state/f", ".5.1");
  CHECK(rig.readings("g/a") == R"(a=-0.5 b=".5" c=[0.25] d=5.0 e=".5 kWh" f=".5.1")");
}

TEST_CASE("an rtl_433 event may come under its model, channel and id") {
  Rig rig;
  CHECK(rig.send("rtl_433/M/2/7", R"({"model":"M","channel":2,"id":7})") == "applied");
  CHECK(rig.send("rtl_433/M/7/humidity", "40") == "unclaimed");
  CHECK(rig.send("rtl_433/pi/states", R"({"model":"N"})") == "ignored");
  CHECK(rig.ids() == "rtl_433/M/2/7");
}

}  // namespace
}  // namespace edgestate::test
