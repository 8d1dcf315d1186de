#include "edgestate/device/publisher.hpp"

#include <cmath>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

namespace edgestate::device {
namespace {

using namespace std::chrono_literals;
using Lines = std::vector<std::string>;

/// A connected publisher, and the client that it talks to.
struct Bench final : Client {
  explicit Bench(std::size_t room_for_message = 200)
      : buffer(3 * id.size() + 52 + room_for_message),
        publisher(id, {buffer.data(), buffer.size()}) {
    publisher.connected();
  }

  bool publish(const char* topic, std::string_view payload, bool retain) override {
    if (accepts && topic == std::string_view("devices/barn/pump/state") && !retain) {
      states.emplace_back(payload);
    } else if (accepts) {
      others.push_back(topic + std::string(retain ? " retains " : " ") + std::string(payload));
    }
    return accepts;
  }

  bool subscribe(const char* topic) override {
    others.push_back(std::string("subscribe ") + topic);
    return accepts;
  }

  /// The state messages of a poll, `later` than the last one.
  Lines poll(Millis later = 0ms) {
    now += later;
    publisher.poll(*this, now);
    return std::exchange(states, {});
  }

  std::string id = "barn/pump";
  std::vector<char> buffer;
  Publisher publisher;
  // So that the clock wraps in every test.
  Millis now = Millis::max() - Millis(5s);
  bool accepts = true;
  Lines states;
  Lines others;
};

TEST_CASE("each type of field is written as JSON, and one that was never set is left out") {
  Bench bench;
  char storage[16];
  Number number("number", reading(1min), 2);
  Integer integer("integer", reading(1min));
  Flag flag("flag", reading(1min));
  Flag unset("unset", setting(1min));
  Text text("a \"b\"", reading(1min), storage);
  for (Field* field : std::initializer_list<Field*>{&unset, &number, &integer, &flag, &text}) {
    REQUIRE(bench.publisher.add(*field));
  }
  number.set(-0.049);
  integer.set(INT64_MIN);
  flag.set(false);
  text.set("\\\n\x1f°");
  CHECK(bench.poll() == Lines{R"({"number":-0.05,"integer":-9223372036854775808,"flag":false,)"
                              R"("a \"b\"":"\\\u000a\u001f°"})"});
  CHECK(bench.others == Lines{"devices/barn/pump/availability retains online"});
}

TEST_CASE("numbers are rounded, and lose their trailing zeros") {
  const std::pair<double, std::string> cases[] = {
      {0, "0"},     {-0.0004, "0"}, {21.5F, "21.5"},  {0.1F, "0.1"},
      {100, "100"}, {0.9996, "1"},  {0.007, "0.007"}, {-1e14, "-100000000000000"}};
  for (const auto& [value, text] : cases) {
    Bench bench;
    Number number("n", reading(1min), 3);
    bench.publisher.add(number);
    CHECK(number.set(value));
    CHECK(bench.poll() == Lines{"{\"n\":" + text + "}"});
  }
}

TEST_CASE("what the gateway could not take is refused when it is set") {
  Bench bench;
  char storage[4];
  Number number("n", reading(1min), 1);
  Text text("t", reading(1min), storage);
  bench.publisher.add(number);
  bench.publisher.add(text);
  for (const double value : {std::nan(""), std::numeric_limits<double>::infinity(), -1e17}) {
    CHECK_FALSE(number.set(value));
  }
  for (const char* value :
       {"12345", "\xB0", "\xC3", "\xC0\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80"}) {
    CHECK_FALSE(text.set(value));
  }
  CHECK(bench.poll().empty());
}

TEST_CASE("only what changed is sent, and the deadband counts from the value last sent") {
  Bench bench;
  Number level("level", reading(1min), 1, 0.3);
  Flag on("on", reading(1min));
  bench.publisher.add(level);
  bench.publisher.add(on);
  const auto sample = [&](double value) {
    level.set(value);
    on.set(true);
    return bench.poll(1s);
  };
  CHECK(sample(10) == Lines{R"({"level":10,"on":true})"});
  CHECK(sample(10.1).empty());
  CHECK(sample(10.2).empty());
  CHECK(sample(10.3) == Lines{R"({"level":10.3})"});
  CHECK(sample(10.1).empty());
  CHECK(sample(10) == Lines{R"({"level":10})"});
}

TEST_CASE("a steady reading stays within its TTL, however seldom within that it is measured") {
  for (unsigned period = 1; period < 60; ++period) {
    CAPTURE(period);
    Bench bench;
    Integer level("level", reading(60s));
    bench.publisher.add(level);
    unsigned sent_at = 0;
    for (unsigned second = 0; second < 200; ++second) {
      if (second % period == 0) {
        level.set(1);
      }
      if (!bench.poll(1s).empty()) {
        REQUIRE(second % period == 0);
        REQUIRE((second == 0 || second - sent_at >= 20));
        sent_at = second;
      }
      REQUIRE(second - sent_at < 60);
    }
  }
}

TEST_CASE("a setting is resent by the clock, and a reading that is no longer measured never is") {
  Bench bench;
  Integer dead("dead", reading(60s));
  Integer speed("speed", setting(60s));
  bench.publisher.add(dead);
  bench.publisher.add(speed);
  dead.set(1);
  speed.set(2);
  bench.poll();
  CHECK(bench.poll(19s).empty());
  CHECK(bench.poll(1s) == Lines{R"({"speed":2})"});
  bench.poll(Millis::max() - Millis(20s));
  bench.publisher.connected();
  CHECK(bench.poll(1s) == Lines{R"({"speed":2})"});
}

TEST_CASE("after a reconnect everything is sent again, but for readings that have grown old") {
  Bench bench;
  Integer old("old", reading(60s));
  Integer recent("recent", reading(60s));
  bench.publisher.add(old);
  bench.publisher.add(recent);
  recent.set(2);
  bench.poll();
  bench.publisher.disconnected();
  old.set(1);
  CHECK(bench.poll().empty());
  recent.set(2);
  CHECK(bench.poll(15s).empty());
  bench.publisher.connected();
  CHECK(bench.poll(10s) == Lines{R"({"recent":2})"});
  CHECK(bench.others.size() == 2);
}

TEST_CASE("what the client refused is sent at the next poll") {
  Bench bench;
  Integer level("level", reading(60s));
  bench.publisher.add(level);
  for (const int value : {1, 2}) {
    bench.accepts = false;
    level.set(value);
    bench.poll();
    bench.accepts = true;
    CHECK(bench.poll() == Lines{"{\"level\":" + std::to_string(value) + "}"});
  }
  CHECK(bench.others.size() == 1);
}

TEST_CASE("fields are spread over messages, and one that can never fit holds up no other") {
  Bench bench(std::string_view(R"({"a":1,"b":1})").size());
  Integer fields[] = {{"a", reading(1min)},
                      {"b", reading(1min)},
                      {"c", reading(1min)},
                      {"far_too_long", reading(1min)},
                      {"d", reading(1min)}};
  for (Integer& field : fields) {
    bench.publisher.add(field);
    field.set(1);
  }
  CHECK(bench.poll() == Lines{R"({"a":1,"b":1})", R"({"c":1})", R"({"d":1})"});
  CHECK(bench.publisher.last_error() == PublisherError::buffer_too_small);
}

TEST_CASE("bad ids, names and buffers are refused") {
  char buffer[100];
  for (const char* id : {"", "pump", "/pump", "barn/", "a/b/c", "barn/+", "barn/#", "barn/\xFF"}) {
    CHECK(Publisher(id, buffer).last_error() == PublisherError::bad_device_id);
  }
  CHECK(Bench(0).publisher.last_error() == PublisherError::buffer_too_small);

  Bench bench;
  Flag fields[] = {{"on", reading(1min)}, {"on", reading(1min)}, {"ts", reading(1min)}};
  CHECK(bench.publisher.add(fields[0]));
  for (Flag& field : fields) {
    CHECK_FALSE(bench.publisher.add(field));
  }
}

void note_desired(const Desired& desired, void* lines) {
  static_cast<Lines*>(lines)->push_back(std::string(desired.name) + "=" +
                                        std::string(desired.json));
}

TEST_CASE("a delta's values go to the handler, and their fields are reported even if unchanged") {
  Bench bench;
  Lines seen;
  Integer speed("speed", setting(60s));
  bench.publisher.add(speed);
  bench.publisher.on_delta(note_desired, &seen);
  speed.set(3);
  bench.poll();
  CHECK(bench.others.front() == "subscribe devices/barn/pump/delta");

  bench.publisher.received("devices/barn/other/delta", R"({"speed":1})");
  bench.publisher.received("devices/barn/pump/delta", "");
  bench.publisher.received("devices/barn/pump/delta", "{}");
  bench.publisher.received("devices/barn/pump/delta", R"( { "speed" : 3, "a":[{"b":"]\""}]} )");
  CHECK(seen == Lines{"speed=3", R"(a=[{"b":"]\""}])"});
  CHECK(bench.poll() == Lines{R"({"speed":3})"});
  CHECK(bench.publisher.last_error() == PublisherError::none);
}

TEST_CASE("a nested value reaches the handler under its dotted name, and its field is reported") {
  Bench bench;
  Lines seen;
  Integer gain("pid.gains.kp", setting(60s));
  bench.publisher.add(gain);
  bench.publisher.on_delta(note_desired, &seen);
  gain.set(3);
  bench.poll();

  bench.publisher.received(
      "devices/barn/pump/delta",
      R"({"pid": {"gains":{"kp":3 } , "none":{ },"a.b":{"c":[{}]}},"on":true})");
  CHECK(seen == Lines{"pid.gains.kp=3", "pid.a.b.c=[{}]", "on=true"});
  CHECK(bench.poll() == Lines{R"({"pid.gains.kp":3})"});
  CHECK(bench.publisher.last_error() == PublisherError::none);
}

TEST_CASE("a nested name past the limits is left out and reported, and the rest is applied") {
  const auto value_at = [](const Lines& keys) {
    std::string json;
    for (const std::string& key : keys) {
      json.append("{\"").append(key).append("\":");
    }
    return json + '1' + std::string(keys.size() - 1, '}') + R"(,"last":2})";
  };
  const std::vector<std::pair<Lines, bool>> cases{{{"a", std::string(94, 'b')}, true},
                                                  {{"a", std::string(95, 'b')}, false},
                                                  {{std::string(96, 'a'), "b"}, false},
                                                  {{std::string(300, 'a')}, true},
                                                  {Lines(16, "a"), true},
                                                  {Lines(17, "a"), false},
                                                  {Lines(500, ""), false}};
  for (const auto& [keys, fits] : cases) {
    const std::string payload = value_at(keys);
    CAPTURE(payload);
    Bench bench;
    Lines seen;
    bench.publisher.on_delta(note_desired, &seen);
    bench.publisher.received("devices/barn/pump/delta", payload);
    REQUIRE(seen.size() == (fits ? 2U : 1U));
    CHECK(seen.back() == "last=2");
    CHECK(bench.publisher.last_error() ==
          (fits ? PublisherError::none : PublisherError::name_too_long));
  }
}

TEST_CASE("no part of a damaged delta is applied") {
  const std::string whole = R"({"a":1,"b":"x\"","d":{"e":{"f":1},"g":{}},"c":[2]})";
  Lines damaged = {"[1]", "21", whole + "}", R"({"a":1,})", R"({"a" 1})", R"({a:1})", R"({"a":})"};
  damaged.insert(damaged.end(), {R"({"a":{"b":1,}})", R"({"a":{b:1}})", R"({"a":{"b":1}"c":2})"});
  for (std::size_t size = 1; size < whole.size(); ++size) {
    damaged.push_back(whole.substr(0, size));
  }
  for (const std::string& payload : damaged) {
    CAPTURE(payload);
    Bench bench;
    Lines seen;
    bench.publisher.on_delta(note_desired, &seen);
    bench.publisher.received("devices/barn/pump/delta", payload);
    CHECK(seen.empty());
    CHECK(bench.publisher.last_error() == PublisherError::bad_delta);
  }
}

}  // namespace
}  // namespace edgestate::device
