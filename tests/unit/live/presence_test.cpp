#include <cmath>
#include <limits>

#include "rig.hpp"

namespace edgestate::test {
namespace {

constexpr Duration day = 24h;

StoreSettings with_preset(GroupOptions options) {
  return {.source_defaults = {{"g", std::move(options)}}};
}

TEST_CASE("a gap ends while_online freshness until the reading is reported again") {
  Rig rig(with_group({.ttl = Ttl::while_online()}));
  rig.send("g/a", {number("live", 1), number("retained", 2), number("missed", 3)});
  SUBCASE("a broker outage") {
    rig.reconnect();
    rig.announce("g/a", Availability::online, /*replayed=*/true);
  }
  SUBCASE("a lost message") {
    rig.observe({.device = "g/a", .evidence = Evidence::gap});
    CHECK(rig.events() == Lines{"expire g/a live", "expire g/a retained", "expire g/a missed"});
  }
  CHECK(rig.status("g/a") == "online");
  CHECK(rig.fresh("g/a").empty());
  rig.send("g/a", {number("live", 1)});
  rig.replay("g/a", {number("retained", 2)});
  CHECK(rig.fresh("g/a") == Texts{{"live", "1"}, {"retained", "2"}});
}

TEST_CASE("a replay that has changed is the newer value, and a leftover is not") {
  Rig rig;
  rig.replay("g/a", {number("t", -19)});
  rig.send("g/a", {number("t", -18)});
  rig.reconnect();
  rig.replay("g/a", {number("t", -19)});
  CHECK(rig.fresh("g/a") == Texts{{"t", "-18"}});
  rig.reconnect();
  rig.replay("g/a", {number("t", 4)});
  CHECK(rig.stale("g/a") == Texts{{"t", "4"}});
}

TEST_CASE("a broker that went back replaces no reading of known age, and its online lapses") {
  Rig rig(with_group({.ttl = Ttl::while_online()}));
  for (const char* id : {"g/dead", "g/alive"}) {
    rig.send(id, {number("door", 1)});
  }
  rig.reconnect();
  rig.store.distrust_replays(rig.now);
  for (const char* id : {"g/dead", "g/alive"}) {
    rig.announce(id, Availability::online, /*replayed=*/true);
    rig.replay(id, {number("door", 0)});
    CHECK(rig.stale(id) == Texts{{"door", "1"}});
  }
  rig.send("g/alive", {number("door", 0)});
  rig.events();
  rig.wait(15min - 1ms);
  CHECK(rig.events().empty());
  rig.wait(1ms);
  CHECK(rig.events() == Lines{"g/dead silent/unheard"});
  CHECK(rig.view("g/dead").problem());
}

TEST_CASE("marks make readings stale") {
  using Kind = FieldMark::Kind;
  Rig rig(with_group({.field_ttl = {{"relay", Ttl::while_online()}}}));
  const auto mark = [&rig](Kind kind) {
    const std::vector<FieldMark> marks{{"t", kind}, {"relay", kind}};
    rig.observe({.device = "g/a", .marks = marks});
  };
  const Fields both{number("t", 1), number("relay", 1)};
  rig.send("g/a", both);
  mark(Kind::no_reading);
  CHECK(rig.fresh("g/a") == Texts{{"t", "1"}});
  mark(Kind::failed);
  CHECK(rig.fresh("g/a").empty());
  rig.send("g/a", both);
  CHECK(rig.fresh("g/a").size() == 2);
  mark(Kind::unavailable);
  rig.send("g/a", both);
  CHECK(rig.fresh("g/a").empty());
  mark(Kind::available);
  CHECK(rig.fresh("g/a").size() == 2);
}

TEST_CASE("a message that is dropped for its time keeps no older value fresh for longer") {
  Rig rig(with_group({.ttl = Ttl{10min}, .field_ttl = {{"relay", Ttl::while_online()}}}));
  rig.send("g/a", {number("relay", 1)});
  rig.wait(9min);
  CHECK(rig.observe({.device = "g/a"}, {{"relay", std::int64_t{0}, rig.ago(1h)}}).late_readings ==
        1);
  rig.wait(1min);
  CHECK(rig.stale("g/a") == Texts{{"relay", "1"}});
}

TEST_CASE("a clock that has gone back is followed until it is set right") {
  Rig rig;
  rig.send("g/a", {number("t", 0)});
  for (std::int64_t t = 1; t <= 5; ++t) {
    rig.wait(10s);
    rig.send("g/a", {{"t", t, rig.ago(1h)}});
    CHECK(rig.fresh("g/a") == Texts{{"t", t < 3 ? "0" : std::to_string(t)}});
  }
  rig.wait(10s);
  rig.send("g/a", {{"t", std::int64_t{6}, rig.ago(1s)}});
  rig.send("g/a", {{"t", std::int64_t{7}, rig.ago(1h)}});
  CHECK(rig.fresh("g/a") == Texts{{"t", "6"}});
}

TEST_CASE("a settled device outlasts its readings, unless the user has set keep_stale") {
  bool is_users = false;
  SUBCASE("a preset's") {}
  SUBCASE("the user's") {
    is_users = true;
  }
  const GroupOptions options{.keep_stale = 1h};
  Rig rig(is_users ? with_group(options) : with_preset(options));
  rig.observe(
      {.device = "g/listed", .evidence = Evidence::listing, .traits = Traits{.listed = true}});
  for (int hour = 0; hour <= 25; ++hour) {
    rig.send("g/regular", {number("t", 1)});
    rig.wait(1h);
  }
  rig.send("g/passing", {number("t", 1)});
  rig.wait(100 * day);
  CHECK_FALSE(rig.has("g/passing"));
  for (const char* id : {"g/listed", "g/regular"}) {
    REQUIRE(rig.has(id) == !is_users);
    CHECK((is_users || (rig.view(id).problem() && rig.stale(id).empty())));
  }
}

TEST_CASE("a device that is new, muted or need not report is no problem") {
  Rig rig({.groups = {{.name = "g", .expect = {"g/missing"}}}});
  rig.wait();
  rig.observe({.device = "g/unheard", .evidence = Evidence::listing});
  rig.observe({.device = "g/bulb", .traits = Traits{.may_be_quiet = true}}, {number("on", 1)});
  rig.announce("g/muted", Availability::offline);
  rig.store.set_override("g/muted", {.muted_until = rig.now + 1h}, rig.now);
  rig.wait(5min - 1ms);
  CHECK(rig.store.groups().at(0).problems == 0);
  rig.wait(1ms);
  CHECK(rig.view("g/missing").problem());
  CHECK(rig.view("g/unheard").problem());
  CHECK(rig.store.groups().at(0).problems == 2);
  rig.wait(55min);
  CHECK(rig.view("g/muted").problem());
  CHECK(rig.store.groups().at(0).problems == 3);
  CHECK(rig.status("g/bulb") == "silent/timeout");
  rig.store.set_override("g/bulb", {.watched = true}, rig.now);
  CHECK(rig.store.groups().at(0).problems == 4);
}

TEST_CASE("an outage does not excuse a timeout that ran out just before it") {
  Rig rig(with_group({.ttl = Ttl{10min}}));
  rig.observe({.device = "g/a", .bridge = "g//hub"}, {number("t", 1)});
  rig.now += 10min + 50ms;
  SUBCASE("of the broker") {
    rig.reconnect();
  }
  SUBCASE("of its bridge") {
    rig.observe({.device = "g//hub", .evidence = Evidence::offline});
    rig.wait(1s);
    rig.observe({.device = "g//hub", .evidence = Evidence::online});
  }
  rig.wait(1s);
  CHECK(rig.status("g/a") == "silent/timeout");
  CHECK(rig.view("g/a").problem());
}

TEST_CASE("deleting an expected device that is a problem is no recovery") {
  Rig rig({.groups = {{.name = "g", .expect = {"g/a"}}}});
  rig.announce("g/a", Availability::offline);
  rig.apply({.device = "g/a", .removes = true});
  CHECK(rig.status("g/a") == "missing");
  CHECK(rig.view("g/a").problem());
}

TEST_CASE("only a live reading brings back a retired device") {
  Rig rig;
  rig.send("g/a", {number("t", 1)});
  rig.store.set_override("g/a", {.name = "Pump", .retired = true}, rig.now);
  rig.replay("g/a", {number("t", 1)});
  rig.observe({.device = "g/a", .evidence = Evidence::listing});
  rig.observe({.device = "g/a", .evidence = Evidence::cached_copy}, {number("t", 1)});
  rig.announce("g/a", Availability::online);
  CHECK_FALSE(rig.store.find("g/a", rig.now));
  rig.send("g/a", {number("t", 2)});
  CHECK(rig.view("g/a").info().name == "Pump");
  CHECK(*rig.store.override_of("g/a") == DeviceOverride{.name = "Pump"});
}

TEST_CASE("a rename takes readings, status and the override along") {
  Rig rig;
  const std::string long_text(500, 'x');
  rig.send("g/old", {number("t", 1), {"text", std::string_view(long_text)}});
  rig.store.set_override("g/old", {.ttl = Ttl{1min}, .watched = true}, rig.now);
  rig.wait(2min);
  const Moment since = rig.view("g/old").since();
  const Texts stale = rig.stale("g/old");
  rig.events();
  REQUIRE(rig.store.rename("g/old", "h/new", rig.now) == Outcome::applied);
  rig.wait();
  rig.store.verify();
  CHECK_FALSE(rig.store.find("g/old", rig.now));
  CHECK(rig.store.override_of("g/old") == nullptr);
  CHECK(rig.stale("h/new") == stale);
  CHECK(rig.view("h/new").since() == since);
  CHECK(rig.view("h/new").problem());
  CHECK(std::ranges::count(rig.events(), "h/new silent/timeout") == 0);
}

TEST_CASE("an id that is a view of the store survives the move of its record") {
  Rig rig;
  for (int i = 0; i < 50; ++i) {
    rig.send("g/" + std::to_string(10 + i), {number("t", 1)});
  }
  const std::string text(100, 'x');
  for (int i = 0; i < 50; ++i) {
    const std::string id = "g/" + std::to_string(10 + i);
    rig.apply({.device = rig.view(id).id(), .hold = true}, {{"text", std::string_view(text)}});
    CHECK(rig.fresh(id).size() == 2);
  }
  rig.apply({.device = rig.view("g/10").id(), .removes = true});
  CHECK(rig.store.stats().devices == 49);
  rig.store.verify();
}

TEST_CASE("NaN and infinity are no reading") {
  Rig rig;
  rig.send("g/a", {{"t", 1.5}});
  rig.send("g/a",
           {{"t", std::nan("")}, {"u", std::numeric_limits<double>::infinity()}, number("n", 2)});
  CHECK(rig.fresh("g/a") == Texts{{"t", "1.5"}, {"n", "2"}});
}

TEST_CASE("a device cannot grow past 1 MiB, but can shrink") {
  Rig rig;
  const std::string text(60'000, 'x');
  Outcome outcome = Outcome::applied;
  std::size_t sent = 0;
  for (; outcome == Outcome::applied; ++sent) {
    outcome = rig.send("g/a", {{std::to_string(sent), std::string_view(text)}});
  }
  CHECK(outcome == Outcome::device_too_large);
  CHECK(rig.fresh("g/a").size() == 17);
  CHECK(rig.send("g/a", {{.name = "0"}}) == Outcome::applied);
}

TEST_CASE("a source's cap holds when there are too many groups") {
  Rig rig(with_preset({.max_memory = 20'000}));
  for (std::size_t i = 0; i < limits::groups + 10; ++i) {
    rig.send(std::to_string(i) + "/a", {number("t", 1)});
  }
  const std::uint64_t others = rig.store.stats().devices;
  for (int i = 0; i < 2000; ++i) {
    rig.send("g/" + std::to_string(i), {number("t", 1)});
  }
  CHECK(rig.store.stats().devices - others < 300);
}

TEST_CASE("a description comes back from its note, and a damaged note gives what is whole") {
  const Description description{.info = {.name = "Kü:hl 9", .power = "battery"},
                                .units = {{"t", "°C"}, {"", "x"}},
                                .batteries = {"b"}};
  CHECK(Description::unpack(description.pack()) == description);
  CHECK(Description::unpack("n1:xa9:y").info == DeviceInfo{.name = "x"});
  const Description long_name{.info = {.name = std::string(254, 'x') + "ü"}};
  CHECK(Description::unpack(long_name.pack()).info.name == std::string(254, 'x'));
}

}  // namespace
}  // namespace edgestate::test
