#include "rig.hpp"

namespace edgestate::test {
namespace {

TEST_CASE("radio presets cannot crowd out the rest, and forget what has passed by") {
  Rig rig("[store]\nmax_memory = \"512KiB\"");
  rig.send("devices/g/mine/state", R"({"t":1})");
  const std::string filler(100, 'x');
  for (int i = 0; i < 4000; ++i) {
    rig.wait(1s);
    const std::string advert =
        R"({"model":"m","id":)" + std::to_string(i) + R"(,"x":")" + filler + R"("})";
    rig.send("rtl_433/pi/events", advert);
    rig.send("home/gw/BTtoMQTT/" + std::to_string(100'000'000'000 + i), advert);
  }
  CHECK(rig.ingest.stats().rejected == 0);
  CHECK(rig.store.stats().evicted > 0);
  for (const GroupStats& group : rig.store.groups()) {
    CHECK(group.used_bytes <= 512 * 1024 / 10);
  }
  rig.wait(27h);
  CHECK(rig.ids() == "g/mine");
}

TEST_CASE("rtl_433: a live event shows that its receiver is back, and a replayed one does not") {
  Rig rig;
  rig.send("rtl_433/pi/events", R"({"model":"a"})");
  rig.send("rtl_433/pi/availability", "offline");
  rig.replay("rtl_433/pi/events", R"({"model":"b"})");
  CHECK(rig.status("rtl_433/b") == "offline bridge");
  rig.send("rtl_433/pi/events", R"({"model":"b"})");
  CHECK(rig.status("rtl_433/a") == "online");
  CHECK(rig.events() == "rtl_433//pi down,rtl_433//pi up");
}

TEST_CASE("rtl_433: names, times and tyre sensors") {
  Rig rig("[[source]]\npreset = \"rtl_433\"\ntyre_sensors = true");
  rig.send("rtl_433/pi/events",
           R"({"model":"a b","type":"TPMS","id":-1,"channel":"","time":"1772359198.5"})");
  rig.send("rtl_433/pi/events", R"({"model":"c","id":1.5,"channel":true,"time":"@0.21s"})");
  CHECK(rig.send("rtl_433/pi/events", R"({"model":7})") == "ignored");
  CHECK(rig.send("rtl_433/pi/events", R"({"model":"/pi"})") == "ignored");
  CHECK(rig.send("rtl_433/pi/events", "") == "ignored");
  CHECK(rig.ids() == "rtl_433/a b/-1,rtl_433/c");
  CHECK(rig.age("rtl_433/a b/-1", "id") == 1500);
  CHECK(rig.age("rtl_433/c", "id") == 0);
}

TEST_CASE("openmqttgateway: only the gateway that last heard a device can say that it has left") {
  Rig rig;
  const std::string id = "openmqttgateway/AABBCCDDEEFF";
  rig.send("home/one/BTtoMQTT/AABBCCDDEEFF", R"({"model":"m"})");
  rig.send("home/two/BTtoMQTT/AABBCCDDEEFF", R"({"rssi":-1})");
  CHECK(rig.send("home/one/BTtoMQTT/AABBCCDDEEFF", R"({"presence":"absent"})") == "ignored");
  rig.send("home/two/BTtoMQTT/AABBCCDDEEFF", R"({"presence":"absent"})");
  CHECK(rig.status(id) == "offline announced");
  rig.send("home/one/BTtoMQTT/AABBCCDDEEFF", R"({"presence":"present"})");
  CHECK(rig.status(id) == "online");
  CHECK(rig.send("home/one/BTtoMQTT/AABBCCDDEEFF", R"({"prmac":true,"rssi":-2})") == "ignored");
  rig.send("home/one/BTtoMQTT/AABBCCDDEEFF", R"({"model":"m","state":"offline"})");
  CHECK(rig.readings(id) == R"(model="m" rssi=-1 state="offline")");
  CHECK(rig.status(id) == "online");
}

TEST_CASE("openmqttgateway: a beacon counts under its UUID") {
  Rig rig;
  rig.send("home/gw/BTtoMQTT/" + std::string(32, 'a'), R"({"model_id":"IBEACON"})");
  CHECK(rig.ids() == "openmqttgateway/" + std::string(32, 'A'));
}

TEST_CASE("lorawan: the first of the strongest gateways counts, and lora.* beats a reading") {
  Rig rig;
  rig.send("application/1/device/AABBCCDDEEFF0011/event/up",
           R"({"deviceInfo":{"deviceName":""},"data":"","object":{"lora":{"f_cnt":7}},
               "rxInfo":[{"snr":9},{"rssi":-90,"snr":1},{"rssi":-90,"snr":2}]})");
  CHECK(rig.readings("chirpstack/aabbccddeeff0011") ==
        "lora.f_cnt=0 lora.f_port=0 lora.rssi=-90 lora.snr=1");
  CHECK(rig.send("application/1/device/aabbccddeeff0011/event/up", R"({"devEUI":"x"})") ==
        "ignored");
  CHECK(rig.send("application/1/device/aabb/event/up", R"({"deviceInfo":{}})") == "ignored");
}

TEST_CASE("ttn: a battery level keeps the time when the server was told it") {
  Rig rig;
  rig.send("v3/app/devices/a/up",
           R"({"received_at":"2026-03-01T09:59:59Z","uplink_message":{"decoded_payload":[1],
               "last_battery_percentage":{"received_at":"2026-02-26T10:00:00Z"}}})");
  CHECK(rig.readings("ttn/app/a") == "lora.battery~0 lora.f_cnt=0 lora.f_port=0");
  CHECK(rig.age("ttn/app/a", "lora.f_cnt") == 1000);
}

std::string stored_by_pack(std::string_view pack) {
  Rig rig;
  const std::string verdict = rig.send("senml/d", pack);
  return rig.ids().empty() ? verdict : rig.readings("senml/d");
}

TEST_CASE("senml: the device's name is dropped only as a whole part, with more after it") {
  CHECK(stored_by_pack(R"([{"n":"d:","v":1},{"n":"xd:a","v":2},{"n":"x/d/a","v":3},
                           {"n":"dd:d/d:a","v":4},{"v":5}])") == "d:=1 d:a=4 x/d/a=3 xd:a=2");
}

TEST_CASE("senml: a value is the first label present, if its type is right") {
  CHECK(stored_by_pack(R"([{"n":"a","v":"1","vb":true},{"n":"b","vb":1},{"n":"c","vs":2},
                           {"n":"d","vb":false,"vs":"x"},{"n":"e","v":nan},{"n":5,"v":1}])") ==
        "d=false");
  CHECK(stored_by_pack(R"([{"bv":9223372036854775807,"n":"a","v":1},{"bv":-9223372036854775808,
                            "n":"b","v":-1},{"bv":1e308,"n":"c","v":1e308}])") ==
        "a=9223372036854775808 b=-9223372036854775808.0");
}

TEST_CASE("senml: a time that is not a number is counted as distrusted") {
  Rig rig;
  rig.send("senml/d", R"([{"bt":"2026-01-01T00:00:00Z"},{"n":"a","v":1}])");
  rig.send("senml/d", R"([{"n":"a","v":2,"t":"-5"}])");
  rig.send("senml/d", R"([{"n":"a","v":3,"t":null}])");
  CHECK(rig.ingest.stats().distrusted_times == 2);
}

TEST_CASE("senml: packs that are not taken") {
  CHECK(stored_by_pack(R"([{"bver":26,"n":"a","v":1}])") == "a=1");
  CHECK(stored_by_pack(R"([{"n":"a","v":1},2])") == "ignored");
  CHECK(stored_by_pack(R"([{"n":"a","v":1})") == "rejected");
  CHECK(stored_by_pack("") == "ignored");
}

TEST_CASE("senml: the latest of a series is chosen before its time is checked") {
  CHECK(stored_by_pack(R"([{"n":"a","v":1,"t":4e9},{"n":"a","v":2}])") == "a=1");
  CHECK(stored_by_pack(R"([{"n":"a","v":1,"t":-5},{"n":"a","v":2,"t":1772359190}])") == "a=1");
  CHECK(stored_by_pack(R"([{"n":"a","v":1},{"n":"a","v":2},{"n":"a","s":3}])") == "a=2 a_sum=3");
}

TEST_CASE("senml: a time that counts from now gives a replayed pack no age") {
  Rig rig;
  rig.replay("senml/d",
             R"([{"n":"a","v":1,"t":-5},{"n":"b","v":2},{"n":"c","v":3,"t":1772359190}])");
  CHECK(rig.readings("senml/d") == "a~1 b~2 c=3");
}

}  // namespace
}  // namespace edgestate::test
