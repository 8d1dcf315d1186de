#include "rig.hpp"

namespace edgestate::test {

TEST_CASE("a silence runs from when the device was last heard") {
  Rig rig;
  rig.wait(1min);
  rig.send("t/a", 1.0);
  rig.wait(4min);
  CHECK(rig.outages().empty());
  rig.wait(3min);
  CHECK(rig.outages() == Lines{"t/a silent 1m.."});
  rig.say("t/a", Evidence::offline);
  CHECK(rig.outages() == Lines{"t/a offline 1m.."});
  rig.wait(3min);
  rig.send("t/a", 1.0);
  rig.wait(1min);
  CHECK(rig.outages() == Lines{"t/a offline 1m..11m"});
  CHECK(rig.uptime("t/a") == "10m of 11m in 1");
  CHECK(rig.uptime("t/a", 2min) == "1m of 2m in 1");
  CHECK(rig.uptime("t/a", 30s) == "0s of 30s in 0");
}

TEST_CASE("a muted device has outages, and one that need not report has none") {
  Rig rig;
  rig.store->set_override("t/muted", {.muted_until = muted_forever}, rig.now);
  rig.send("t/muted", 1.0);
  rig.observe({.device = "bulbs/a", .creates = true, .traits = Traits{.may_be_quiet = true}});
  rig.wait(20min);
  CHECK(rig.store->find("bulbs/a", rig.now).value().presence().status == Status::silent);
  CHECK(rig.outages() == Lines{"t/muted silent 0s.."});
}

TEST_CASE("a device known only from a retained message has no uptime until it is judged") {
  Rig rig;
  const FieldChange field{.name = "n", .value = 1.0};
  rig.observe({.device = "t/old", .replayed = true, .fields = {&field, 1}});
  rig.wait(1min);
  CHECK(rig.uptime("t/old") == "none");
  rig.wait(9min);
  CHECK(rig.outages() == Lines{"t/old silent 0s.."});
  CHECK(rig.uptime("t/old") == "10m of 10m in 1");
}

TEST_CASE("the broker's outage is no device's, and is not time in which one was seen") {
  Rig rig;
  rig.send("t/well", 1.0);
  rig.send("t/dies", 1.0);
  rig.wait(1min);
  rig.set_broker(false);
  rig.wait(59min);
  CHECK(rig.outages() == Lines{"broker 1m.."});
  rig.set_broker(true);
  for (int i = 0; i < 9; ++i) {
    rig.wait(1min);
    rig.send("t/well", 1.0);
  }
  CHECK(rig.outages() == Lines{"broker 1m..1h", "t/dies silent 0s.."});
  CHECK(rig.uptime("t/well") == "0s of 10m in 0");
  CHECK(rig.uptime("t/dies") == "10m of 10m in 1");
}

TEST_CASE("a broker that is away at the start is an outage, and a moment of connecting is not") {
  Rig rig;
  rig.stop();
  rig.now += 1min;
  rig.start(false);
  rig.wait(1s);
  rig.set_broker(true);
  rig.wait(59s);
  rig.stop();
  rig.now += 1min;
  rig.start(false);
  rig.wait(1min);
  CHECK(rig.outages() == Lines{"broker 3m..", "gateway 2m..3m", "gateway 0s..1m"});
  CHECK(rig.outages({.kinds = {history::OutageKind::broker}}) == Lines{"broker 3m.."});
  CHECK(rig.outages({.kinds = {history::OutageKind::gateway}}).size() == 2);
}

TEST_CASE("a bridge has one outage for all the devices behind it") {
  Rig rig;
  rig.say("w/hub", Evidence::online);
  rig.observe({.device = "w/a", .evidence = Evidence::online, .creates = true, .bridge = "w/hub"});
  rig.wait(1min);
  rig.say("w/hub", Evidence::offline);
  rig.wait(10min);
  rig.say("w/hub", Evidence::online);
  rig.say("w/a", Evidence::online);
  rig.wait(1min);
  CHECK(rig.outages() == Lines{"w/hub bridge 1m..11m"});
  CHECK(rig.uptime("w/a") == "0s of 2m in 0");
  CHECK(rig.uptime("w/hub") == "10m of 12m in 1");
}

TEST_CASE("an outage goes on through a restart, and the stop is one of the gateway's") {
  Rig rig;
  rig.say("w/a", Evidence::offline);
  rig.wait(10min);
  SUBCASE("a clean stop") {
    rig.stop();
  }
  SUBCASE("a kill") {
    rig.last_run = {rig.clock, rig.now};
    rig.history.reset();
  }
  rig.now += 1h;
  rig.start();
  rig.wait(1min);
  rig.say("w/a", Evidence::online);
  rig.wait(1min);
  CHECK(rig.outages() == Lines{"gateway 10m..1h10m", "w/a offline 0s..1h11m"});
  CHECK(rig.uptime("w/a") == "11m of 12m in 1");
}

TEST_CASE("a removal ends an outage, but not as a recovery") {
  Rig rig;
  rig.say("w/a", Evidence::offline);
  rig.wait(1min);
  rig.say("w/a", Evidence::removal);
  CHECK(rig.outages() == Lines{"w/a offline 0s..1m deleted"});
}

TEST_CASE("outages within one millisecond are all kept, and paged through once each") {
  Rig rig;
  for (int i = 0; i < 25; ++i) {
    rig.say("w/a", Evidence::offline);
    rig.say("w/a", Evidence::online);
  }
  history::OutageFilter filter{.limit = 5};
  std::vector<WallTime> starts;
  int pages = 0;
  do {
    const history::OutagePage page = rig.page(filter);
    for (const history::Outage& outage : page.outages) {
      CHECK((starts.empty() || outage.from < starts.back()));
      starts.push_back(outage.from);
    }
    filter.after = page.next;
    ++pages;
  } while (filter.after);
  CHECK(starts.size() == 25);
  CHECK(pages == 5);
}

TEST_CASE("the past follows renames, also when two devices swap their ids") {
  Rig rig;
  const auto rename = [&](std::string_view from, std::string_view to) {
    REQUIRE(rig.store->rename(from, to, rig.now) == Outcome::applied);
  };
  rig.send("w/a", 1.0);
  rig.send("w/b", 2.0);
  rig.wait(16min);
  rig.say("w/a", Evidence::offline);
  rig.wait(1min);
  rename("w/a", "w/spare");
  rename("w/b", "w/a");
  rename("w/spare", "w/b");
  rig.wait(14min);
  rig.send("w/b", 3.0);
  CHECK(rig.chart("w/b").points.size() == 2);
  rig.wait(1min);
  rig.stop();
  rig.start();
  CHECK(rig.outages({.device = "w/b"}) == Lines{"w/b offline 16m..31m"});
  CHECK(rig.outages({.device = "w/a"}).empty());
  CHECK(rig.uptime("w/b") == "15m of 32m in 1");
  CHECK(rig.buckets("w/b") == Lines{"0s 1 1 1", "15m 1 1 1", "30m 3 3 3"});
  CHECK(rig.buckets("w/a") == Lines{"0s 2 2 2", "15m 2 2 2", "30m 2 2 2"});
}

TEST_CASE("keep ends closed outages and buckets, and not an outage that lasts") {
  Rig rig({.keep = 1h});
  rig.say("w/dead", Evidence::offline);
  rig.send("t/a", 1.0);
  rig.wait(10min);
  rig.say("t/a", Evidence::removal);
  rig.wait(2h);
  CHECK(rig.outages() == Lines{"w/dead offline 0s.."});
  CHECK(rig.buckets("t/a").empty());
  CHECK(rig.uptime("w/dead") == "1h of 1h in 1");
}

TEST_CASE("a time with history off is not later taken for a stop of the gateway") {
  Rig rig;
  rig.stop();
  rig.options.max_disk = 0;
  rig.start();
  rig.send("t/a", 1.0);
  rig.wait(1h);
  CHECK(rig.outages().empty());
  CHECK(rig.disk.streams().stats().disk_bytes == 0);
  rig.stop();
  rig.options = {};
  rig.start();
  CHECK(rig.outages({.kinds = {history::OutageKind::gateway}}).empty());
}

}  // namespace edgestate::test
