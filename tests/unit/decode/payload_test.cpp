#include "gateway/decode/timestamp.hpp"
#include "rig.hpp"

namespace edgestate::test {
namespace {

/// What a native message stores, or its verdict.
std::string stored_by(std::string_view payload, const std::string& below_state = "") {
  Rig rig;
  const std::string verdict = rig.send("devices/g/a/state" + below_state, payload);
  return rig.ids().empty() ? verdict : rig.readings("g/a");
}

std::string nested(std::size_t depth) {
  return R"({"a":)" + std::string(depth - 1, '[') + std::string(depth - 1, ']') + "}";
}

TEST_CASE("of a repeated key the last counts, even if it is an object or no reading") {
  CHECK(stored_by(R"({"a":1,"b":2,"a":3})") == "a=3 b=2");
  CHECK(stored_by(R"({"a":{"x":1},"a":{"y":2}})") == "a.y=2");
  CHECK(stored_by(R"({"a":1,"a":nan,"b":2})") == "b=2");
}

TEST_CASE("no reading has many spellings, but is never quoted") {
  CHECK(stored_by(R"({"a":-NaN,"b":+inf,"c":Infinity,"d":[1,nan],"e":"nan","f":{"g":INF}})") ==
        R"(e="nan")");
  CHECK(stored_by(R"({"a":"x\" nan","b":nan})") == R"(a="x\" nan")");
  CHECK(stored_by(R"({nan:1})") == "rejected");
  CHECK(stored_by(R"({"a":nano})") == "rejected");
  CHECK(stored_by(" -nan\r\n", "/a") == "applied");
}

TEST_CASE("an integer beyond 64 bits is a float") {
  CHECK(stored_by(R"({"a":18446744073709551616,"b":1})") == "a=18446744073709551616.0 b=1");
}

TEST_CASE("a one-field payload is JSON if it can be, and otherwise text") {
  CHECK(stored_by("\xEF\xBB\xBFON\r\n", "/a") == R"(a="ON")");
  CHECK(stored_by(" ON ", "/a") == R"(a=" ON ")");
  CHECK(stored_by("[E] low", "/a") == R"(a="[E] low")");
  CHECK(stored_by(R"({"b":1})", "/a") == "a.b=1");
  CHECK(stored_by("caf\xE9", "/a") == "rejected");
}

TEST_CASE("a message at a limit applies, and one past it is rejected whole") {
  const auto with_text = [](std::size_t size) {
    return R"({"b":1,"a":")" + std::string(size, 'x') + R"("})";
  };
  const auto with_name = [](std::size_t size) {
    return R"({"b":{")" + std::string(size - 2, 'x') + R"(":1}})";
  };
  const auto with_fields = [](int count) {
    std::string json = R"({"0":0)";
    for (int i = 1; i < count; ++i) {
      json += ",\"" + std::to_string(i) + "\":0";
    }
    return json + "}";
  };
  const auto with_size = [](std::size_t size) {
    return R"({"a":1})" + std::string(size - 7, ' ');
  };
  const std::pair<std::string, std::string> edges[] = {
      {nested(32), nested(33)},
      {with_text(65536), with_text(65537)},
      {with_name(255), with_name(256)},
      {with_fields(4096), with_fields(4097)},
      {with_size(1 << 20), with_size((1 << 20) + 1)},
  };
  for (const auto& [within, past] : edges) {
    INFO(within.substr(0, 20));
    Rig rig;
    CHECK(rig.send("devices/g/a/state", within) == "applied");
    CHECK(rig.send("devices/g/b/state", past) == "rejected");
    CHECK(rig.last.verdict.kind == Verdict::Kind::over_limit);
    CHECK(rig.ids() == "g/a");
  }
}

TEST_CASE("a huge payload on a topic that carries no state is ignored, not rejected") {
  Rig rig;
  CHECK(rig.send("zigbee2mqtt/bridge/definitions", std::string(2 << 20, ' ')) == "ignored");
}

TEST_CASE("a payload time is trusted from 2020 until a minute ahead") {
  const auto age_with = [](const std::string& ts, std::uint64_t distrusted) {
    Rig rig;
    rig.send("devices/g/a/state", R"({"t":1,"ts":)" + ts + "}");
    CHECK(rig.ingest.stats().distrusted_times == distrusted);
    return rig.age("g/a", "t");
  };
  CHECK(age_with("1772359199.5", 0) == 500);
  CHECK(age_with("1772359199750", 0) == 250);
  CHECK(age_with(R"("2026-03-01T11:59:58.5+02:00")", 0) == 1500);
  CHECK(age_with(R"(" 2026-03-01T09:59:58Z ")", 0) == 2000);
  CHECK(age_with(R"(" 1772359197 ")", 0) == 3000);
  CHECK(age_with("1772359260", 0) == 0);
  CHECK(age_with("1772359261", 1) == 0);
  CHECK(age_with("1577836799", 1) == 0);
  CHECK(age_with("1e300", 1) == 0);
  CHECK(age_with(R"("2026-03-01T09:00:00")", 1) == 0);
}

TEST_CASE("a date and time needs a zone and a day that exists") {
  const WallTime start{std::chrono::seconds{start_seconds}};
  CHECK(decode::parse_date_time("2026-03-01 05:00:00-0500") == start);
  CHECK(decode::parse_date_time("2026-03-01T10:00:00.123456789Z") == start + 123ms);
  for (const char* text :
       {"2026-03-01T10:00:00", "2026-02-29T10:00:00Z", "2026-03-01T24:00:00Z",
        "2026-03-01T10:00:00+25:00", "2026-03-01T10:00:00.Z", "2026-03-01", ""}) {
    INFO(std::string(text));
    CHECK_FALSE(decode::parse_date_time(text).has_value());
  }
}

TEST_CASE("a custom source reads neither its command nor its availability topic as state") {
  Rig rig(R"([[source]]
             name = "s"
             topic = "gh/{device}/{field}"
             availability_topic = "gh/{device}/lwt"
             command_topic = "gh/{device}/set"
             no_reading = [-127, "None"])");
  rig.send("gh/a/t", "5");
  CHECK(rig.send("gh/a/set", R"({"t":9})") == "ignored");
  CHECK(rig.send("gh/a/lwt", "maybe") == "ignored");
  rig.send("gh/a/t", "-127.00");
  rig.send("gh/a/t", "None");
  rig.send("gh/a/lwt", "FALSE\n");
  CHECK(rig.readings("s/a") == "t=5");
  CHECK(rig.status("s/a") == "offline announced");
  rig.send("gh/a/t", "");
  CHECK(rig.readings("s/a").empty());
}

TEST_CASE("a custom source's name and time keys are not fields, inside its root or not") {
  Rig rig(R"([[source]]
             name = "s"
             topic = "plc"
             device_key = "d.id"
             time_key = "d.at"
             root = "d")");
  rig.send("plc", R"({"x":1,"d":{"id":"a","at":1772359190,"t":2}})");
  CHECK(rig.readings("s/a") == "t=2");
  CHECK(rig.age("s/a", "t") == 10'000);
  CHECK(rig.send("plc", R"({"d":{"id":1.5,"t":2}})") == "ignored");
  CHECK(rig.send("plc", R"({"d":)") == "rejected");
  CHECK(rig.ingest.stats().distrusted_times == 0);
  rig.send("plc", R"({"d":{"id":"a","At":1772359190,"t":2}})");
  CHECK(rig.ingest.stats().distrusted_times == 1);
}

}  // namespace
}  // namespace edgestate::test
