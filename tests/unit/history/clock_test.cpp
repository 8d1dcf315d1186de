#include <algorithm>
#include <random>

#include "rig.hpp"

namespace edgestate::test {
namespace {

/// A reading, a minute offline, and a minute online.
void drop_out(Rig& rig, const std::string& id) {
  rig.send(id, 1.0);
  rig.say(id, Evidence::offline);
  rig.wait(1min);
  rig.say(id, Evidence::online);
  rig.wait(1min);
}

}  // namespace

TEST_CASE("a step of the date invents nothing, loses nothing and keeps the order") {
  for (const Duration step : {3 * year, -3 * year}) {
    Rig rig;
    drop_out(rig, "w/a");
    rig.set_date(noon + 2min + step);
    rig.origin = noon + step;
    drop_out(rig, "w/b");
    rig.wait(16min);
    const Lines outages{"w/b offline 2m..3m", "w/a offline 0s..1m"};
    CHECK(rig.outages() == outages);
    CHECK(rig.uptime("w/a") == "1m of 20m in 1");

    rig.set_date(noon + 20min);
    rig.origin = noon;
    CHECK(rig.outages() == outages);
    CHECK(rig.buckets("w/a") == Lines{"0s 1 1 1", "15m 1 1 1"});
  }
}

TEST_CASE("what is recorded before the clock is synchronised gets its true date") {
  for (const WallTime wrong : {WallTime{}, noon - 7min, noon + 9min, noon + 20 * year}) {
    CAPTURE(format_time(wrong));
    Rig rig;
    drop_out(rig, "w/a");
    rig.stop();
    rig.boot(wrong, false);
    drop_out(rig, "w/b");
    const auto unsure = rig.page({}).outages;
    REQUIRE(unsure.size() == 3);
    CHECK(unsure[0].device == "w/b");
    CHECK(unsure[1].kind == history::OutageKind::gateway);
    CHECK(unsure[2].device == "w/a");

    rig.clock.synchronised = true;
    rig.set_date(noon + 5h + 2min);
    rig.wait(18min);
    CHECK(rig.outages() == Lines{"w/b offline 5h..5h1m", "gateway 2m..5h", "w/a offline 0s..1m"});
    CHECK(rig.uptime("w/b") == "1m of 20m in 1");
    CHECK(rig.buckets("w/a") == Lines{"0s 1 1 1"});
    CHECK(rig.buckets("w/b") == Lines{"5h 1 1 1", "5h15m 1 1 1"});
  }
}

TEST_CASE("a first boot in 1970 keeps its past when it learns the date") {
  Rig rig({}, WallTime{}, false);
  drop_out(rig, "w/a");
  rig.clock.synchronised = true;
  rig.set_date(noon + 2min);
  rig.wait(1h);
  CHECK(rig.outages() == Lines{"w/a offline 0s..1m"});
}

TEST_CASE("a boot that never learnt the date leaves the dates before it alone") {
  Rig rig;
  drop_out(rig, "w/a");
  rig.stop();
  rig.boot(WallTime{}, false);
  drop_out(rig, "w/b");
  rig.stop();
  rig.boot(noon + 9h, true);
  CHECK(rig.outages() ==
        Lines{"gateway 4m..9h", "w/b offline 2m..3m", "gateway 2m..2m", "w/a offline 0s..1m"});
}

TEST_CASE("no run of steps, restarts and reboots reorders the past or changes a length") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto any_date = [&] {
      return noon + std::chrono::seconds{random() % 400'000} - 48h;
    };
    Rig rig;
    Lines wanted;
    for (int turn = 0; turn < 25; ++turn) {
      const auto event = random() % 4;
      if (event == 0) {
        rig.stop();
        rig.boot(any_date(), random() % 2 == 0);
      } else if (event == 1) {
        rig.stop();
        rig.now += 1min;
        rig.start();
      } else {
        rig.clock.synchronised = event == 2;
        rig.set_date(any_date());
      }
      wanted.insert(wanted.begin(), "w/" + std::to_string(turn));
      drop_out(rig, wanted.front());
      rig.say(wanted.front(), Evidence::removal);
    }
    Lines found;
    WallTime later = rig.clock.to_wall(rig.now);
    for (const history::Outage& outage : rig.page({}).outages) {
      CHECK(outage.to.value() <= later);
      later = outage.from;
      if (outage.kind != history::OutageKind::gateway) {
        CHECK(outage.to.value() - outage.from == 1min);
        found.push_back(outage.device);
      }
    }
    CHECK(found == wanted);
  }
}

}  // namespace edgestate::test
