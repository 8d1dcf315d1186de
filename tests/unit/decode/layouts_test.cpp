#include "rig.hpp"

namespace edgestate::test {
namespace {

std::string source_of(const std::string& keys) {
  return "[[source]]\nname = 'n'\n" + keys;
}

std::string refusal_of(const std::string& keys) {
  try {
    parse_config(source_of(keys), "e.toml");
  } catch (const ConfigError& error) {
    return error.what();
  }
  return "accepted";
}

/// What a payload on the availability topic says, or "nothing".
std::string meaning_of(std::string_view payload, const std::string& keys = "") {
  Rig rig(source_of("topic = 'n/{device}'\navailability_topic = 'n/{device}/up'\n" + keys));
  return rig.send("n/a/up", payload) == "applied" ? rig.status("n/a") : "nothing";
}

TEST_CASE("a # after {field} may match no level, but not an empty one") {
  Rig rig(source_of("topic = 'n/{field}/{device}/x/#'"));
  CHECK(rig.send("n/a/d/x", "1") == "applied");
  CHECK(rig.send("n/b/d/x/c/e", "2") == "applied");
  CHECK(rig.send("n/b/d/x/c/", "3") == "ignored");
  CHECK(rig.readings("n/d") == "a=1 b.c.e=2");
}

TEST_CASE("fixed devices may share a last will, and each takes its own commands") {
  Rig rig(source_of("topic = 'ems/a'\ndevice = 'a'\navailability_topic = 'ems/status'\n"
                    "command_topic = 'ems/a/set'\n") +
          source_of("topic = 'ems/b'\ndevice = 'up/b'\navailability_topic = 'ems/status'"));
  rig.send("ems/status", "offline");
  CHECK(rig.ids() == "n/a,n/up/b");
  CHECK(rig.status("n/a") == "offline announced");
  CHECK(rig.status("n/up/b") == "offline announced");
  CHECK(rig.ingest.command_topic("n/a").value_or(CommandTopic{}).topic == "ems/a/set");
  CHECK_FALSE(rig.ingest.command_topic("n/up/b"));
}

TEST_CASE("in an array of messages, a bad one is reported and holds up no other") {
  Rig rig(source_of("topic = 'n/{device}'\ndevice_key = 'id'"));
  CHECK(rig.send("n/x", R"([{"t":1},5,{"t":2}])") == "ignored");
  CHECK(rig.send("n/x", "[]") == "ignored");
  CHECK(rig.send("n/x", R"([ {"id":"a","t":1},{"id")") == "rejected");
  CHECK(rig.ids().empty());
  const std::string too_long = R"({"id":")" + std::string(300, 'x') + R"("})";
  CHECK(rig.send("n/x", R"([{"id":"a","t":1},)" + too_long + R"(,{"id":"b","u":2}])") ==
        "rejected");
  CHECK(rig.ids() == "n/x/a,n/x/b");
  CHECK(rig.readings("n/x/b") == "u=2");
}

TEST_CASE("an array is one value where nothing makes messages of it") {
  Rig rig(source_of("topic = 'p/{device}'\n") + source_of("topic = 't/{device}'\ntime_key = 'ts'"));
  rig.send("p/a", R"([{"t":1}])");
  rig.send("t/b", "[1,2]");
  CHECK(rig.readings("n/a") == R"(value=[{"t":1}])");
  CHECK(rig.readings("n/b") == "value=[1,2]");
}

TEST_CASE("an availability word has many forms") {
  for (const char* payload : {" Down\r\n", R"("offline")", R"({"state":false})", R"({"status":0})",
                              R"({"state":"idle","status":" Connection lost "})"}) {
    INFO(std::string(payload));
    CHECK(meaning_of(payload) == "offline announced");
  }
  for (const char* payload : {"", "2", R"({"state":null})", R"(["offline"])", R"({"state":"off)"}) {
    INFO(std::string(payload));
    CHECK(meaning_of(payload) == "nothing");
  }
  CHECK(meaning_of(R"({"state":"offline"})", "availability_key = 'up'") == "nothing");
  CHECK(meaning_of("offline", "availability_key = 'up'") == "offline announced");
}

TEST_CASE("the user's words add to the usual ones and beat them, in any script") {
  const std::string words = "online_words = [0, 'Prêt']\noffline_words = ['Не в сети', true]";
  CHECK(meaning_of("0", words) == "online");
  CHECK(meaning_of("PRÊT", words) == "online");
  CHECK(meaning_of("не В СЕТИ", words) == "offline announced");
  CHECK(meaning_of(R"({"state":true})", words) == "offline announced");
  CHECK(meaning_of("dead", words) == "offline announced");
}

TEST_CASE("every preset with availability words takes the user's") {
  struct Example {
    std::string preset, state_topic, state, availability_topic, id;
  };
  const std::vector<Example> examples{
      {"native", "devices/g/a/state", R"({"t":1})", "devices/g/a/availability", "g/a"},
      {"zigbee2mqtt", "zigbee2mqtt/a", R"({"t":1})", "zigbee2mqtt/a/availability", "zigbee2mqtt/a"},
      {"shelly", "shellies/a/relay/0", "on", "shellies/a/online", "shelly/a"},
      {"esphome", "a/sensor/t/state", "1", "a/status", "esphome/a"},
      {"homie", "homie/a/n/p", "1", "homie/a/$state", "homie/a"},
      {"rtl_433", "rtl_433/pi/events", R"({"model":"M"})", "rtl_433/pi/availability", "rtl_433/M"},
  };
  for (const Example& example : examples) {
    INFO(example.preset);
    Rig rig("[[source]]\noffline_words = 'weg'\nbridge_topic = 'link'\npreset = '" +
            example.preset + "'");
    rig.send(example.state_topic, example.state);
    rig.send("link", "0");
    CHECK(rig.status(example.id) == "offline bridge");
    rig.send("link", "1");
    CHECK(rig.status(example.id) == "online");
    rig.send(example.availability_topic, "Weg");
    CHECK(rig.device(example.id).presence().status == Status::offline);
    rig.store.verify();
  }
}

TEST_CASE("an availability topic with no {device} is the bridge of all, even of later ones") {
  Rig rig(source_of("topic = 'hub/out'\ndevice_key = 'id'\navailability_topic = 'hub/status'"));
  rig.replay("hub/status", "offline");
  rig.send("hub/out", R"({"id":"a","t":1})");
  CHECK(rig.ids() == "n/a");
  CHECK(rig.status("n/a") == "offline bridge");
  CHECK(rig.send("hub/out", R"({"id":"/hub/status","t":1})") == "ignored");
  rig.send("hub/status", "online");
  CHECK(rig.status("n/a") == "online");
}

TEST_CASE("a bridge_topic is one bridge for all who share it, beyond their own bridges") {
  Rig rig(source_of("topic = 'n/{device}/{device}/t'\navailability_topic = 'n/{device}/up'\n"
                    "bridge_topic = '$SYS/link'\n") +
          "[[source]]\npreset = 'tasmota'\nbridge_topic = '$SYS/link'");
  rig.send("n/east/a/t", "1");
  rig.send("n/west/a/t", "1");
  rig.send("n/west/up", "offline");
  rig.send("tele/plug/STATE", R"({"POWER":"ON"})");
  rig.events();
  rig.send("$SYS/link", "0");
  CHECK(rig.events() == "n//$SYS/link down");
  CHECK(rig.ids() == "n/east/a,n/west/a,tasmota/plug");
  CHECK(rig.status("n/east/a") == "offline bridge");
  CHECK(rig.status("tasmota/plug") == "offline bridge");

  rig.wait(1h);
  rig.send("$SYS/link", "1");
  CHECK(rig.events() == "n//$SYS/link up");
  CHECK(rig.status("n/west/a") == "offline bridge");
  CHECK(rig.status("n/east/a") == "silent timeout");
  CHECK_FALSE(rig.device("n/east/a").problem());
  rig.wait(6min);
  CHECK(rig.device("n/east/a").problem());
  rig.store.verify();
}

TEST_CASE("a bridge that is taken out of the configuration lets its devices go") {
  const std::string topic = "topic = 'n/{device}/t'\n";
  for (const char* key : {"bridge_topic = 'link'", "availability_topic = 'link'"}) {
    Rig rig(source_of(topic + key));
    rig.send("n/a/t", "1");
    rig.send("link", "0");
    rig.ingest.reconfigure(rig.config.sources);
    rig.ingest.step(rig.now);
    CHECK(rig.status("n/a") == "offline bridge");
    rig.ingest.reconfigure(parse_config(source_of(topic), "e.toml").sources);
    rig.ingest.step(rig.now);
    CHECK(rig.status("n/a") == "online");
  }
}

TEST_CASE("a preset can be relayed") {
  Rig rig("[[source]]\npreset = 'tasmota'\nrelayed = true");
  rig.send("tele/a/LWT", "Offline");
  rig.send("tele/a/STATE", R"({"POWER":"ON"})");
  CHECK(rig.status("tasmota/a") == "offline announced");
}

TEST_CASE("keys that contradict each other are refused, with the key's line") {
  CHECK(contains(refusal_of("topic = 'a/{device}'\ndevice = 'x'"), ":4: source.device"));
  CHECK(contains(refusal_of("topic = 'a'\ndevice = '/x'"), "empty level"));
  CHECK(contains(refusal_of("preset = 'shelly'\ndevice = 'x'"), "without a preset"));
  const std::string topic = "topic = 'a/{device}'\n";
  CHECK(contains(refusal_of(topic + "availability_key = 'k'"), "needs an availability_topic"));
  CHECK(contains(refusal_of(topic + "availability_topic = '{device}/b/{device}'"), "here 1"));
  CHECK(contains(refusal_of(topic + "command_topic = 'set'"), "here 1"));
  CHECK(contains(refusal_of(topic + "bridge_topic = 'link/+'"), "no wildcard"));
  CHECK(contains(refusal_of(topic + "online_words = 'A'\noffline_words = 'a '"), "keep one"));
}

}  // namespace
}  // namespace edgestate::test
