#include <random>

#include "rig.hpp"

namespace edgestate::test {
namespace {

/// One device under `ttl = "auto"`.
struct Learner : Rig {
  Learner() : Rig(with_group({.ttl = Ttl::learned()})) {}

  void report(Duration every, Duration over) {
    for (const BootTime end = now + over; now < end;) {
      wait(every);
      send("g/a", {number("t", 1)});
    }
  }
  double timeout_in(Duration unit) const {
    return static_cast<double>(view("g/a").ttl().length().count()) /
           static_cast<double>(unit.count());
  }
  std::ptrdiff_t alarms() { return std::ranges::count(events(), "g/a silent/timeout"); }
};

TEST_CASE("a device keeps its starting timeout for 26 hours, and then has its own") {
  Learner rig;
  rig.report(5min, 26h - 10min);
  CHECK(rig.view("g/a").is_learning());
  CHECK(rig.view("g/a").ttl().length() == 26h);
  rig.report(5min, 20min);
  CHECK_FALSE(rig.view("g/a").is_learning());
  CHECK(rig.view("g/a").interval() == 5min);
  CHECK(rig.timeout_in(5min) == doctest::Approx(4).epsilon(0.02));
}

TEST_CASE("the short gap after connecting is not taken for a slow device's interval") {
  Learner rig;
  rig.report(5s, 10s);
  rig.report(12h, 48h);
  CHECK(rig.view("g/a").interval() == 12h);
  rig.report(24h, 24h);
  CHECK(rig.alarms() == 0);
}

TEST_CASE("a report that takes several messages counts as one") {
  Learner rig;
  for (int hour = 0; hour < 100; ++hour) {
    rig.report(1h - 12s, 1s);
    rig.report(4s, 12s);
  }
  CHECK(rig.view("g/a").interval().value() > 57min);
  CHECK(rig.view("g/a").interval().value() <= 1h);
  SUBCASE("so one that is lost raises no alarm") {
    rig.report(2h, 2h);
    CHECK(rig.alarms() == 0);
  }
  SUBCASE("until the device really does report that often") {
    rig.report(4s, 2h);
    CHECK(rig.view("g/a").interval() == 4s);
  }
}

TEST_CASE("a learned timeout lies between a minute and a week") {
  Learner quick;
  quick.report(5s, 27h);
  CHECK(quick.view("g/a").ttl().length() == 1min);
  Learner slow;
  slow.report(24h * 5, 24h * 50);
  CHECK(slow.view("g/a").ttl().length() == 24h * 7);
}

TEST_CASE(
    "a rare field does not flap, a dead device has nothing fresh, and its return revives nothing") {
  Learner rig;
  rig.report(5min, 27h);
  rig.send("g/a", {number("battery", 80)});
  rig.report(5min, 12h);
  CHECK(rig.fresh("g/a").size() == 2);
  rig.wait(21min);
  CHECK(rig.view("g/a").problem());
  CHECK(rig.fresh("g/a").empty());
  rig.send("g/a", {number("t", 2)});
  CHECK(rig.fresh("g/a") == Texts{{"t", "2"}});
}

TEST_CASE("time in which the device could not be heard teaches nothing") {
  Learner rig;
  rig.observe({.device = "g/a", .bridge = "g//hub"}, {number("t", 1)});
  rig.report(5min, 27h);
  const Ttl learned = rig.view("g/a").ttl();
  SUBCASE("the broker was away") {
    rig.reconnect(10h);
  }
  SUBCASE("its bridge was down") {
    rig.observe({.device = "g//hub", .evidence = Evidence::offline});
    rig.wait(10h);
    rig.observe({.device = "g//hub", .evidence = Evidence::online});
  }
  rig.report(1min, 1min);
  CHECK(rig.view("g/a").ttl() == learned);
  CHECK(rig.alarms() == 0);
}

TEST_CASE("a slow device gets time for its next report after a long outage") {
  Learner rig;
  rig.report(1h, 30h);
  rig.reconnect(10h);
  rig.report(1h, 2h);
  CHECK(rig.alarms() == 0);
}

TEST_CASE("one death does not make the next one late, and is forgotten in time") {
  Learner rig;
  rig.report(5min, 27h);
  rig.report(24h * 10, 1h);
  CHECK(rig.timeout_in(1h) < 1.6);
  rig.report(5min, 24h * 10);
  CHECK(rig.timeout_in(5min) < 4.2);
}

TEST_CASE("a death on the first day is not learned whole either") {
  Learner rig;
  rig.report(5min, 2h);
  rig.report(24h * 10, 1h);
  CHECK(rig.timeout_in(1h) < 2 * (52 + 1));
}

TEST_CASE("lost messages and quiet nights raise few false alarms") {
  std::mt19937 random(1);
  Learner lossy;
  for (const BootTime end = lossy.now + 24h * 30; lossy.now < end;) {
    lossy.wait(10min);
    if (random() % 50 != 0) {
      lossy.send("g/a", {number("t", 1)});
    }
  }
  CHECK(lossy.alarms() == 0);
  Learner solar;
  for (int night = 0; night < 30; ++night) {
    solar.report(2min, 8h);
    solar.wait(15h + std::chrono::minutes{random() % 120});
  }
  CHECK(solar.alarms() == 0);
}

}  // namespace
}  // namespace edgestate::test
