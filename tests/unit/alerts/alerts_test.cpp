#include "gateway/alerts/alerts.hpp"

#include <random>
#include <set>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include "storage/snapshot/memory_persistence.hpp"

namespace edgestate {
namespace {

using namespace std::chrono_literals;
using Lines = std::vector<std::string>;

/// A store and its alerts on a made-up clock. Devices have a TTL of five minutes.
struct Home : AlertListener {
  explicit Home(AlertOptions given = {}, Duration keep_stale = forever)
      : options(std::move(given)),
        store({.groups = {{.name = "default",
                           .options = {.ttl = Ttl{5min}, .keep_stale = keep_stale}}}},
              now, 1) {
    restart();
  }

  void restart() {
    alerts.emplace(
        store, clock, disk, options, "es",
        [this](const Publication& event) {
          events.push_back(event.payload);
          return true;
        },
        now);
    alerts->add_listener(*this);
  }

  void on_alert(const SharedAlert& alert, BootTime /*now*/) override {
    constexpr std::array states{"firing", "resolved", "withdrawn"};
    const bool flapping = alert->flapping && alert->state == Alert::State::firing;
    changes.push_back(alert->rule + " " + alert->device + " " +
                      (flapping ? "flapping" : states.at(static_cast<std::size_t>(alert->state))));
    told.push_back(alert);
  }

  void observe(const Observation& observation) {
    REQUIRE(store.observe(observation, now).outcome == Outcome::applied);
  }

  void report(std::string_view id, Value value = true, std::string_view name = "t",
              std::optional<std::string_view> bridge = std::nullopt) {
    const FieldChange field{.name = name, .value = value};
    observe({.device = id, .fields = {&field, 1}, .bridge = bridge});
  }

  void say(std::string_view id, Evidence evidence) {
    observe({.device = id, .evidence = evidence});
  }

  void describe(std::string_view id, const Description& description) {
    const std::string packed = description.pack();
    const NoteChange note{Description::own_note, packed, true};
    observe({.device = id, .evidence = Evidence::listing, .notes = {&note, 1}});
  }

  /// Goes from one due time to the next, as a replay does. Returns the changes since the last call.
  Lines pass(Duration length) {
    const BootTime end = now + length;
    while (true) {
      while (store.maintain(now) || alerts->step(now)) {
      }
      if (now == end) {
        return std::exchange(changes, {});
      }
      now = std::clamp(std::min(store.next_due(), alerts->next_due()), now + 1ms, end);
    }
  }

  BootTime now{1h};
  ClockState clock;
  AlertOptions options;
  Store store;
  MemoryPersistence disk;
  std::optional<Alerts> alerts;
  Lines events;
  Lines changes;
  std::vector<SharedAlert> told;
};

/// With a hold so long that only limits fire.
AlertOptions only(LimitRule rule) {
  return {.hold = std::chrono::days{100}, .rules = {std::move(rule)}};
}

LimitRule warm(Duration hold = {}) {
  return {.name = "warm", .match = {"fr*"}, .field = "t", .above = Bound{-15, -17}, .hold = hold};
}

TEST_CASE("a death fires after the hold, and a report resolves it under the same id") {
  Home home;
  home.describe("a", {.info = {.name = "Freezer\n", .area = "Shed"}, .units = {{"t", "°C"}}});
  home.report("a", -18.5);
  CHECK(home.pass(6min - 1ms).empty());
  REQUIRE(home.pass(1ms) == Lines{"not_reporting a firing"});
  CHECK(home.told[0]->since == WallTime{65min});
  CHECK(home.told[0]->text.starts_with("Freezer\\x0a (Shed) has not reported since "));
  CHECK(home.told[0]->text.ends_with("; last t -18.5 °C"));
  CHECK(home.pass(72h).empty());

  home.report("a");
  REQUIRE(home.pass(0s) == Lines{"not_reporting a resolved"});
  CHECK(home.told[1]->id == home.told[0]->id);
  CHECK(home.told[1]->text.ends_with(" is reporting again"));
  CHECK(home.events.size() == 2);
  REQUIRE(home.pass(6min).size() == 1);
  CHECK(home.told[2]->id != home.told[0]->id);
}

TEST_CASE("a longer timeout does not pass for a report") {
  Home home;
  home.report("a");
  REQUIRE(home.pass(10min).size() == 1);
  home.store.set_override("a", {.ttl = Ttl{1h}}, home.now);
  REQUIRE(home.pass(0s) == Lines{"not_reporting a resolved"});
  CHECK(home.told[1]->text.starts_with("a counts as online again, but has not reported since "));
}

TEST_CASE("a bridge is named as people know it") {
  Home home;
  home.report("a", true, "t", "zigbee2mqtt//bridge");
  home.say("zigbee2mqtt//bridge", Evidence::offline);
  REQUIRE(home.pass(2min) == Lines{"bridge zigbee2mqtt//bridge firing"});
  CHECK(home.told[0]->text.starts_with("The bridge zigbee2mqtt has been offline since "));
}

TEST_CASE("trouble that is shorter than the hold tells nobody") {
  Home home;
  for (int i = 0; i < 20; ++i) {
    home.report("a");
    home.say("a", Evidence::offline);
    CHECK(home.pass(59s).empty());
    for (int minute = 0; minute < 30; ++minute) {
      home.report("a");
      CHECK(home.pass(1min).empty());
    }
  }
}

TEST_CASE("a flapping device is reported once as such, whatever its pace") {
  const std::vector<std::pair<Duration, Duration>> paces{
      {10s, 10s}, {2min, 10s}, {2min, 4min}, {20min, 1s}};
  for (const auto& [away, back] : paces) {
    Home home;
    Lines changes;
    const auto pass = [&](Duration length) {
      std::ranges::move(home.pass(length), std::back_inserter(changes));
    };
    for (int i = 0; i < 50; ++i) {
      home.report("a");
      pass(back);
      home.say("a", Evidence::offline);
      pass(away);
    }
    CHECK(std::ranges::count(changes, "not_reporting a flapping") == 1);
    CHECK(changes.size() == (away < 1min ? 1 : 5));

    // It ends only when the device has settled, one way or the other.
    changes.clear();
    const bool recovers = back > 1s;
    for (int minute = 0; minute < 61; ++minute) {
      if (recovers) {
        home.report("a");
      }
      pass(1min);
    }
    CHECK(changes == Lines{recovers ? "not_reporting a resolved" : "not_reporting a firing"});
  }
}

TEST_CASE("a dead bridge is one alert, and who stays away after it is back gets their own") {
  Home home({.hold = 0s});
  home.report("hub");
  for (int i = 0; i < 80; ++i) {
    home.report("d" + std::to_string(i), true, "t", "hub");
  }
  home.say("hub", Evidence::offline);
  CHECK(home.pass(24h) == Lines{"bridge hub firing"});
  home.restart();
  CHECK(home.pass(1h).empty());

  home.say("hub", Evidence::online);
  CHECK(home.pass(2min) == Lines{"bridge hub resolved"});
  home.report("hub");
  for (int i = 1; i < 80; ++i) {
    home.report("d" + std::to_string(i));
  }
  CHECK(home.pass(4min) == Lines{"not_reporting d0 firing"});
}

TEST_CASE("a bridge behind a dead bridge raises no alert of its own") {
  Home home;
  home.report("inner", true, "t", "outer");
  home.report("leaf", true, "t", "inner");
  home.say("outer", Evidence::offline);
  home.say("inner", Evidence::offline);
  CHECK(home.pass(1h) == Lines{"bridge outer firing"});
  home.say("outer", Evidence::online);
  CHECK(home.pass(2min) == Lines{"bridge outer resolved", "bridge inner firing"});
}

TEST_CASE("a lost broker neither raises a device's alert nor ends one") {
  Home home;
  home.report("dead");
  REQUIRE(home.pass(10min).size() == 1);
  home.report("alive");
  home.store.set_broker_connected(false, home.now);
  home.alerts->report("broker", alerts::Finding::bad, "refused", home.now);
  CHECK(home.pass(5h) == Lines{"gateway  firing"});
  home.store.set_broker_connected(true, home.now);
  home.alerts->report("broker", alerts::Finding::good, "", home.now);
  CHECK(home.pass(1min) == Lines{"gateway  resolved"});
  home.report("alive");
  CHECK(home.pass(5min).empty());
  CHECK(home.alerts->firing_count() == 1);
}

TEST_CASE("removing or muting a dead device is no recovery") {
  Home home({}, 1h);
  home.report("a");
  REQUIRE(home.pass(10min).size() == 1);
  SUBCASE("deleted") {
    home.say("a", Evidence::removal);
  }
  SUBCASE("retired") {
    home.store.set_override("a", {.retired = true}, home.now);
  }
  SUBCASE("muted") {
    home.store.set_override("a", {.muted_until = muted_forever}, home.now);
  }
  SUBCASE("expired") {}
  CHECK(home.pass(3h) == Lines{"not_reporting a withdrawn"});
  CHECK(home.events.size() == 1);
  CHECK(home.disk.records(alerts::record_kind).size() == 0);
}

TEST_CASE("a muted device raises nothing until the mute ends") {
  Home home({.rules = {warm()}});
  home.store.set_override("fr", {.muted_until = home.now + 1h}, home.now);
  home.report("fr", 20.0);
  CHECK(home.pass(1h).empty());
  CHECK(home.pass(1min) == Lines{"not_reporting fr firing"});
}

TEST_CASE("an alert follows its device through a rename") {
  Home home;
  home.report("old");
  REQUIRE(home.pass(10min).size() == 1);
  REQUIRE(home.store.rename("old", "new", home.now) == Outcome::applied);
  CHECK(home.pass(10min).empty());
  home.restart();
  home.report("new");
  REQUIRE(home.pass(0s) == Lines{"not_reporting new resolved"});
  CHECK(home.told[1]->id == home.told[0]->id);
}

TEST_CASE("a limit must be broken for its whole time, and ends only at its clear value") {
  Home home(only(warm(3min)));
  home.report("oven", 200.0);
  home.report("fr", -14.0);
  CHECK(home.pass(2min).empty());
  home.report("fr", -15.0);
  home.report("fr", "-14.5");
  CHECK(home.pass(3min - 1ms).empty());
  CHECK(home.pass(1ms) == Lines{"warm fr firing"});
  home.report("fr", std::int64_t{-16});
  CHECK(home.pass(1min).empty());
  CHECK(home.alerts->firing().at(0)->value == "-16");
  home.report("fr", -17.0);
  CHECK(home.pass(0s) == Lines{"warm fr resolved"});
}

TEST_CASE("a stale reading does not fire a limit") {
  Home home(only(warm(10min)));
  home.report("fr", 0.0);
  CHECK(home.pass(30min).empty());
  SUBCASE("but the next one may") {
    home.report("fr", 0.0);
    CHECK(home.pass(0s).size() == 1);
  }
  SUBCASE("and after long the time starts again") {
    CHECK(home.pass(2h).empty());
    home.report("fr", 0.0);
    CHECK(home.pass(4min).empty());
  }
}

TEST_CASE("only a fresh reading resolves a limit") {
  Home home(only(warm()), 1h);
  home.report("fr", 0.0);
  REQUIRE(home.pass(0s) == Lines{"warm fr firing"});
  home.report("fr", "error");
  home.say("fr", Evidence::offline);
  CHECK(home.pass(30min).empty());
  home.restart();
  CHECK(home.pass(24h).empty());
  REQUIRE_FALSE(home.store.find("fr", home.now));
  home.restart();
  const FieldChange retained{.name = "t", .value = -20.0};
  home.observe({.device = "fr", .replayed = true, .fields = {&retained, 1}});
  CHECK(home.pass(1min).empty());
  CHECK(home.alerts->firing_count() == 1);

  SUBCASE("it comes") {
    home.report("fr", -20.0);
    CHECK(home.pass(0s) == Lines{"warm fr resolved"});
  }
  SUBCASE("the device stays away") {
    CHECK(home.pass(8 * 24h) == Lines{"warm fr withdrawn"});
  }
  SUBCASE("the rule goes") {
    home.alerts->reconfigure({.hold = home.options.hold}, home.now);
    CHECK(home.pass(0s) == Lines{"warm fr withdrawn"});
  }
}

TEST_CASE("a new rule applies to the readings that are held") {
  Home home;
  home.report("fr", 0.0);
  CHECK(home.pass(1s).empty());
  home.alerts->reconfigure(only(warm()), home.now);
  CHECK(home.pass(1s) == Lines{"warm fr firing"});
}

TEST_CASE("equals takes the spellings that devices use") {
  const auto standing = [](std::variant<bool, double, std::string> wanted, Value value) {
    return alerts::compare({.equals = std::move(wanted)}, value);
  };
  using enum alerts::Standing;
  CHECK(standing(true, "ON") == breaks);
  CHECK(standing(true, std::int64_t{1}) == breaks);
  CHECK(standing(true, "false") == clears);
  CHECK(standing(true, "unknown") == not_comparable);
  CHECK(standing(std::string("ON"), "on") == breaks);
  CHECK(standing(std::string("ON"), true) == breaks);
  CHECK(standing(std::string("ON"), "OFF") == clears);
  CHECK(standing(std::string("ON"), "unavailable") == not_comparable);
  CHECK(standing(std::string("open"), "Unknown") == not_comparable);
  CHECK(standing(std::string("open"), "") == not_comparable);
  CHECK(standing(std::string("unknown"), "unknown") == breaks);
  CHECK(standing(std::string("3"), 3.0) == breaks);
  CHECK(standing(3.0, "3") == breaks);
  CHECK(standing(3.0, 3.5) == clears);
}

TEST_CASE("a battery is low by its charge or its flag, and never by its volts") {
  Home home;
  home.describe("described", {.units = {{"akku", "%"}}, .batteries = {"akku"}});
  home.describe("lead", {.units = {{"battery", "V"}}});
  home.report("described", 9.5, "akku");
  home.report("lead", std::int64_t{12}, "battery");
  home.report("lithium", 3.7, "battery");
  home.report("enough", std::int64_t{15}, "battery");
  home.report("radio", std::int64_t{0}, "battery_ok");
  home.report("flat", std::int64_t{14}, "battery");
  CHECK(home.pass(1s) == Lines{"low_battery described firing", "low_battery radio firing",
                               "low_battery flat firing"});
  home.report("flat", std::int64_t{17}, "battery");
  CHECK(home.pass(1s).empty());
  home.report("flat", 99.5, "battery");
  CHECK(home.pass(1s) == Lines{"low_battery flat resolved"});
  home.alerts->reconfigure({.low_battery = 0}, home.now);
  home.pass(1s);
  CHECK(home.alerts->firing_count() == 0);
}

TEST_CASE("deaths past the bound are counted, and leave room for limits") {
  Home home({.rules = {warm()}});
  constexpr std::size_t most = alerts::Tracker::most_tracked;
  for (std::size_t i = 0; i < most + 70; ++i) {
    home.report("d" + std::to_string(i));
  }
  CHECK(home.pass(6min + 10s).size() == most + 1);
  CHECK(home.alerts->firing().front()->text.find(": 70 more") != std::string::npos);
  home.report("fr", 0.0);
  CHECK(home.pass(0s) == Lines{"warm fr firing"});
}

TEST_CASE("the index of globs finds what trying each one finds") {
  std::mt19937 random(1);
  const auto word = [&random](std::string_view letters) {
    std::string text(random() % 6, ' ');
    std::ranges::generate(text, [&] { return letters[random() % letters.size()]; });
    return text;
  };
  for (int round = 0; round < 100; ++round) {
    std::map<std::string, std::string> globs;
    for (int i = 0; i < round; ++i) {
      const std::string glob = word("aab\xC3*");
      globs[glob] = glob;
    }
    const alerts::GlobIndex<std::string> index(globs);
    for (int i = 0; i < 30; ++i) {
      const std::string text = word("aabc\xC3");
      std::multiset<std::string> found;
      std::multiset<std::string> expected;
      index.for_each_match(text, [&](const std::string& glob) { found.insert(glob); });
      for (const auto& [glob, item] : globs) {
        if (glob_matches(glob, text)) {
          expected.insert(glob);
        }
      }
      CHECK(found == expected);
    }
  }
}

}  // namespace
}  // namespace edgestate
