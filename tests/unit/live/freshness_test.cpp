#include <algorithm>

#include "rig.hpp"

namespace edgestate::test {
namespace {

TEST_CASE("a reading is fresh, then stale, then deleted, and its device goes with it") {
  Rig rig(with_group({.ttl = Ttl{10s}, .keep_stale = 60s, .field_ttl = {{"battery", Ttl{30s}}}}));
  rig.send("g/a", {number("t", 1), number("battery", 80)});
  rig.wait(9999ms);
  CHECK(rig.status("g/a") == "online");
  CHECK(rig.events().empty());
  rig.wait(1ms);
  CHECK(rig.events() == Lines{"expire g/a t", "g/a silent/timeout"});
  CHECK(rig.stale("g/a") == Texts{{"t", "1"}});
  rig.wait(60s);
  CHECK(rig.events() == Lines{"expire g/a battery"});
  CHECK(rig.stale("g/a") == Texts{{"battery", "80"}});
  rig.wait(20s);
  CHECK(rig.events() == Lines{"g/a expired"});
  CHECK(rig.store.stats().expired == 2);
}

TEST_CASE("a reading is stale on time even if the queues are never popped") {
  Rig rig(with_group({.ttl = Ttl{10s}}));
  rig.send("g/a", {number("t", 1)});
  rig.now += 10s;
  CHECK(rig.fresh("g/a").empty());
  CHECK(rig.status("g/a") == "silent/timeout");
}

TEST_CASE("a million refreshes of a long TTL keep one queue entry and no more memory") {
  Rig rig(with_group({.ttl = Ttl{24h}}));
  const Fields fields{number("t", 1)};
  rig.send("g/a", fields);
  const std::uint64_t used = rig.store.stats().used_bytes;
  for (int i = 0; i < 1'000'000; ++i) {
    rig.now += 200ms;
    rig.send("g/a", fields);
    if (i % 1000 == 0) {
      rig.wait();
    }
  }
  CHECK(rig.store.stats().queue_entries == 1);
  CHECK(rig.store.stats().used_bytes == used);
  CHECK(rig.events().empty());
  rig.wait(24h);
  CHECK(rig.store.stats().expired == 1);
}

TEST_CASE("a mass expiry in one group does not hold up another") {
  Rig rig;
  for (int i = 0; i < 5000; ++i) {
    rig.send("crowd/" + std::to_string(i), {number("t", 1)});
  }
  rig.now += 1s;
  rig.send("freezer/a", {number("t", 1)});
  CHECK(rig.store.maintain(rig.now + 1h));
  const Lines events = rig.events();
  CHECK(events.size() < 1000);
  CHECK(std::ranges::count(events, "expire freezer/a t") == 1);
}

TEST_CASE("a slice of expiry takes few devices when they are large") {
  Rig rig;
  Lines names;
  for (std::size_t i = 0; i < limits::fields; ++i) {
    names.push_back(std::to_string(i));
  }
  Fields fields;
  for (const std::string& name : names) {
    fields.push_back(number(name, 1));
  }
  for (int i = 0; i < 20; ++i) {
    rig.send("g/" + std::to_string(i), fields);
  }
  CHECK(rig.store.maintain(rig.now + 1h));
  CHECK(rig.store.stats().expired <= 3 * limits::fields);
}

TEST_CASE("a replayed reading has no age and is no sign of life") {
  Rig rig;
  rig.replay("g/a", {number("t", 1)});
  rig.announce("g/a", Availability::online, /*replayed=*/true);
  CHECK(rig.status("g/a") == "silent/unheard");
  CHECK(rig.stale("g/a") == Texts{{"t", "1"}});

  rig.send("g/a", {number("t", 2)});
  rig.replay("g/a", {number("t", 3)});
  rig.replay("g/a", {{.name = "t"}});
  CHECK(rig.fresh("g/a") == Texts{{"t", "2"}});

  rig.wait(1h);
  rig.store.mark_saved(rig.view("g/a"), 1);
  rig.replay("g/a", {number("t", 2)});
  CHECK_FALSE(rig.view("g/a").dirty());
  rig.replay("g/a", {number("t", 3)});
  CHECK(rig.stale("g/a") == Texts{{"t", "3"}});
  CHECK(rig.status("g/a") == "silent/timeout");
}

TEST_CASE("a payload time gives a replayed reading its true age") {
  Rig rig;
  rig.replay("g/new", {{"t", 1.5, rig.ago(1min)}});
  rig.replay("g/old", {{"t", 1.5, rig.ago(1h)}});
  CHECK(rig.status("g/new") == "online");
  CHECK(rig.status("g/old") == "silent/timeout");
  rig.wait(4min);
  CHECK(rig.fresh("g/new").empty());
}

TEST_CASE("retained readings can be dated from now, or dropped") {
  Rig trusting(with_group({.retained = RetainedPolicy::fresh}));
  trusting.replay("g/a", {number("t", 1)});
  CHECK(trusting.fresh("g/a").size() == 1);
  trusting.wait(1h);
  trusting.replay("g/a", {number("t", 1)});
  CHECK(trusting.fresh("g/a").empty());

  Rig ignoring(with_group({.retained = RetainedPolicy::ignore}));
  ignoring.replay("g/a", {number("t", 1)});
  CHECK_FALSE(ignoring.has("g/a"));
}

TEST_CASE("going offline keeps a reading's TTL, and a live reading ends it") {
  Rig rig(with_group({.field_ttl = {{"relay*", Ttl::while_online()}}}));
  rig.send("g/a", {number("t", 1), number("relay", 1)});
  rig.announce("g/a", Availability::offline);
  rig.replay("g/a", {number("x", 1)});
  CHECK(rig.fresh("g/a") == Texts{{"t", "1"}});
  rig.send("g/a", {number("t", 2)});
  CHECK(rig.fresh("g/a") == Texts{{"t", "2"}, {"relay", "1"}});
  CHECK(rig.events() == Lines{"g/a offline/announced", "g/a online"});
}

TEST_CASE("with ignore_offline only silence counts") {
  Rig rig(with_group({.ignore_offline = true}));
  rig.send("g/a", {number("t", 1)});
  rig.wait(4min);
  rig.announce("g/a", Availability::offline);
  CHECK(rig.status("g/a") == "online");
  rig.wait(1min);
  CHECK(rig.status("g/a") == "silent/timeout");
}

TEST_CASE("a while_online device is online until the broker is lost, and then needs new word") {
  Rig rig(with_group({.ttl = Ttl::while_online(), .keep_stale = 1h}));
  for (const char* id : {"g/back", "g/gone"}) {
    rig.replay(id, {number("t", 1)});
    rig.announce(id, Availability::online, /*replayed=*/true);
  }
  rig.wait(1000h);
  CHECK(rig.fresh("g/gone").size() == 1);
  rig.events();

  rig.store.set_broker_connected(false, rig.now);
  CHECK(rig.status("g/back") == "silent/broker");
  rig.wait(10s);
  rig.store.set_broker_connected(true, rig.now);
  rig.wait(1s);
  CHECK(rig.status("g/back") == "silent/unheard");
  rig.announce("g/back", Availability::online, /*replayed=*/true);
  CHECK(rig.events() == Lines{"broker down", "broker up"});
  rig.wait(5min);
  CHECK(rig.events() == Lines{"g/gone silent/unheard"});
  rig.wait(55min);
  CHECK(rig.events() == Lines{"g/gone expired"});
}

TEST_CASE("a bridge going down is one event, and its devices return to their own state") {
  Rig rig;
  rig.apply({.device = "g/a", .bridge = "g//hub"}, {number("t", 1)});
  rig.apply({.device = "g/b", .availability = Availability::offline, .bridge = "g//hub"},
            {number("t", 1)});
  rig.apply({.device = "g//hub", .availability = Availability::offline});
  CHECK(rig.status("g/a") == "offline/bridge");
  rig.wait();
  CHECK(rig.store.groups().at(0).offline == 2);
  rig.apply({.device = "g//hub", .availability = Availability::online});
  rig.wait();
  CHECK(rig.status("g/a") == "online");
  CHECK(rig.status("g/b") == "offline/announced");
  CHECK(rig.events() == Lines{"bridge g//hub down", "bridge g//hub up"});
}

TEST_CASE("a bridge that keeps coming back excuses the silence of its own devices only") {
  Rig rig;
  rig.apply({.device = "g/a", .bridge = "g//steady"}, {number("t", 1)});
  rig.apply({.device = "g/b", .bridge = "g//flaky"}, {number("t", 1)});
  for (int minute = 0; minute < 6; ++minute) {
    rig.apply({.device = "g//flaky", .availability = Availability::offline});
    rig.apply({.device = "g//flaky", .availability = Availability::online});
    rig.wait(1min);
  }
  const Lines events = rig.events();
  CHECK(std::ranges::count(events, "g/a silent/timeout") == 1);
  CHECK(std::ranges::count(events, "g/b silent/timeout") == 0);
  rig.wait(4min);
  CHECK(rig.events() == Lines{"g/b silent/timeout"});
}

TEST_CASE("a bridge is remembered as down for as long as it has devices") {
  Rig rig({.groups = {{.name = "hubs", .options = {.keep_stale = 0s}}}});
  rig.apply({.device = "g/a", .bridge = "hubs/1"}, {number("t", 1)});
  rig.apply({.device = "hubs/1", .availability = Availability::offline});
  rig.wait(24h);
  CHECK(rig.status("g/a") == "offline/bridge");
  rig.wait(24h * 7);
  rig.wait(1min);
  CHECK(rig.store.stats().used_bytes == 0);
}

TEST_CASE("an expected device is missing until it reports, and again once deleted") {
  Rig rig({.groups = {{.name = "cold", .expect = {"z/freezer"}}}});
  CHECK(rig.status("z/freezer") == "missing");
  CHECK(rig.store.groups().at(0).missing == 1);
  rig.send("z/freezer", {number("t", -18)});
  CHECK(rig.view("z/freezer").group() == "cold");
  rig.apply({.device = "z/freezer", .removes = true});
  CHECK(rig.events() == Lines{"z/freezer online", "z/freezer deleted", "z/freezer missing"});
}

TEST_CASE("restored readings with only a date are stale until the clock can be trusted") {
  Rig rig;
  const WallTime date{500'000h};
  const Fields readings{{"recent", 1.5, Moment::dated(date - 1min)},
                        {"old", 1.5, Moment::dated(date - 1h)},
                        {"ahead", 1.5, Moment::dated(date + 1h)},
                        {"ageless", 1.5}};
  const SavedDevice saved{"g/a", {.last_heard = Moment::dated(date - 1min)}, readings};
  REQUIRE(rig.store.restore(saved, rig.now) == Outcome::applied);
  CHECK(rig.fresh("g/a").empty());
  CHECK(rig.status("g/a") == "silent/unheard");

  rig.store.set_wall_offset(date.time_since_epoch() - rig.now.time_since_epoch(), rig.now);
  CHECK(rig.fresh("g/a") == Texts{{"recent", "1.5"}});
  CHECK(rig.status("g/a") == "online");
  rig.wait();
  rig.wait(4min);
  CHECK(rig.store.stats().expired == 1);
}

}  // namespace
}  // namespace edgestate::test
