#include "rig.hpp"

namespace edgestate::test {

TEST_CASE("a bucket sums up its readings, exactly") {
  Rig rig;
  for (const std::int64_t value : {1'234'567, 1'234'569, 1'234'571}) {
    rig.send("t/a", value);
    rig.wait(1min);
  }
  const Lines wanted{"0s 1234567 1234569 1234571"};
  CHECK(rig.buckets("t/a") == wanted);
  rig.wait(1h);
  CHECK(rig.buckets("t/a") == wanted);
}

TEST_CASE("the largest numbers do not overflow a mean") {
  Rig rig;
  rig.send("t/a", 1.5e308);
  rig.send("t/a", -1.5e308);
  rig.wait(1h);
  CHECK(rig.buckets("t/a") == Lines{"0s -1.5e+308 0 1.5e+308"});
}

TEST_CASE("a reading fills the quarters in which it is fresh, and no others") {
  Rig rig;
  rig.send("long/a", 1.0);
  rig.wait(80min);
  rig.send("long/a", "2.5");
  CHECK(rig.buckets("long/a") == Lines{"0s 1 1 1", "15m 1 1 1", "30m 1 1 1", "1h15m 2.5 2.5 2.5"});
  CHECK(rig.gaps("long/a") == Lines{"40m..1h20m"});
}

TEST_CASE("a steady field with a short TTL has no gap") {
  Rig rig;
  for (int i = 0; i < 100; ++i) {
    rig.send("t/a", 7.0);
    rig.wait(299s);
  }
  CHECK(rig.gaps("t/a").empty());
  CHECK(rig.buckets("t/a").size() == 34);
  rig.wait(1s);
  CHECK(rig.gaps("t/a") == Lines{"8h18m21s.."});
}

TEST_CASE("a while_online field has a gap through any outage") {
  Rig rig;
  rig.observe({.device = "w/hub", .evidence = Evidence::online});
  rig.observe({.device = "w/a", .creates = true, .bridge = "w/hub"});
  rig.send("w/a", 1.0);
  rig.wait(20min);
  SUBCASE("of the device") {
    rig.say("w/a", Evidence::offline);
    rig.wait(45min);
  }
  SUBCASE("of its bridge") {
    rig.say("w/hub", Evidence::offline);
    rig.wait(45min);
    rig.say("w/hub", Evidence::online);
  }
  SUBCASE("of the broker") {
    rig.set_broker(false);
    rig.wait(44min);
    rig.set_broker(true);
    rig.wait(1min);
  }
  SUBCASE("of the sensor") {
    const FieldMark mark{.name = "n", .kind = FieldMark::Kind::no_reading};
    rig.observe({.device = "w/a", .marks = {&mark, 1}});
    rig.wait(45min);
  }
  rig.send("w/a", 1.0);
  CHECK(rig.buckets("w/a") == Lines{"0s 1 1 1", "15m 1 1 1", "1h 1 1 1"});
  CHECK(rig.gaps("w/a") == Lines{"20m..1h5m"});
}

TEST_CASE("a retained value counts only while it is fresh, and from when it came") {
  Rig rig;
  const FieldChange field{.name = "n", .value = 4.0};
  rig.observe({.device = "t/a", .replayed = true, .fields = {&field, 1}});
  rig.observe({.device = "w/a", .evidence = Evidence::online, .replayed = true});
  rig.observe({.device = "w/a", .replayed = true, .fields = {&field, 1}});
  rig.wait(20min);
  CHECK(rig.buckets("t/a").empty());
  CHECK(rig.buckets("w/a") == Lines{"0s 4 4 4", "15m 4 4 4"});
}

TEST_CASE("the parts of a quarter are joined across restarts") {
  Rig rig;
  for (const double value : {10.0, 10.0, 10.0, 50.0}) {
    rig.send("t/a", value);
    rig.wait(1min);
    rig.stop();
    rig.start();
  }
  CHECK(rig.buckets("t/a") == Lines{"0s 10 20 50"});
  rig.wait(1h);
  CHECK(rig.buckets("t/a") == Lines{"0s 10 20 50"});
}

TEST_CASE("a late reading goes to the quarter in which it was measured") {
  Rig rig;
  rig.send("t/a", 1.0, 59min);
  rig.send("t/a", 2.0);
  rig.wait(50min);
  rig.send("t/a", 4.0, 49min);
  const Lines wanted{"-1h 1 1 1", "0s 2 3 4"};
  CHECK(rig.buckets("t/a") == wanted);
  rig.wait(1h);
  CHECK(rig.buckets("t/a") == wanted);
}

TEST_CASE("past the limit a field gets buckets only when it is asked for") {
  Rig rig({.max_disk = 1 << 20});
  for (int i = 0; i < 1400; ++i) {
    rig.send("w/" + std::to_string(i), 1.0);
  }
  CHECK(rig.buckets("w/1023").size() == 1);
  CHECK(rig.buckets("w/1024").empty());
  int followed = 0;
  for (int i = 1024; i < 1400; ++i) {
    const std::string id = "w/" + std::to_string(i);
    followed += rig.history->follow(rig.store->find(id, rig.now).value(), "n") ? 1 : 0;
  }
  CHECK(followed == 256);
  CHECK(rig.buckets("w/1024") == Lines{"0s 1 1 1"});
}

}  // namespace edgestate::test
