#include "gateway/alerts/group_summaries.hpp"

#include <map>
#include <string>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

namespace edgestate {
namespace {

using namespace std::chrono_literals;

GroupRule group(std::string name, Ttl ttl, std::vector<std::string> expect = {}) {
  return {.name = std::move(name), .expect = std::move(expect), .options = {.ttl = ttl}};
}

/// A store and its summaries on a made-up clock, with the messages that a broker would retain.
struct Site : Publisher {
  explicit Site(std::vector<GroupRule> groups = {})
      : store({.groups = std::move(groups)}, now, 1), summaries(store, {"es"}, *this) {
    reconnect();
  }

  bool publish(Publication sent) override {
    if (has_room) {
      CHECK(sent.retain);
      retained[sent.topic] = sent.payload;
      ++publications;
    }
    return has_room;
  }

  void reconnect() {
    store.set_broker_connected(false, now);
    store.set_broker_connected(true, now);
  }

  void report(std::string_view id, bool replayed = false) {
    const FieldChange field{.name = "t", .value = Value{true}};
    apply({.device = id, .fields = {&field, 1}, .replayed = replayed});
  }

  void apply(const Update& update) { REQUIRE(store.apply(update, now) == Outcome::applied); }

  void pass(Duration length) {
    for (const BootTime end = now + length; now < end;) {
      now += 100ms;
      while (store.maintain(now) || summaries.step(now)) {
      }
    }
  }

  BootTime now{1h};
  Store store;
  GroupSummaries summaries;
  std::map<std::string, std::string> retained;
  int publications = 0;
  bool has_room = true;
};

constexpr const char* one_online = R"({"ok":true,"online":1,"problems":0,"devices":[]})";
constexpr const char* none_yet = R"({"ok":true,"online":0,"problems":0,"devices":[]})";

TEST_CASE("a summary is published when it changes, and only then") {
  Site site({group("cold", Ttl{10s})});
  site.report("cold/\"a\"");
  site.pass(2s);
  CHECK(site.retained["es/groups/cold"] == one_online);

  site.report("cold/\"a\"");
  site.pass(9s);
  CHECK(site.publications == 1);

  site.pass(2s);
  CHECK(site.retained["es/groups/cold"] ==
        R"({"ok":false,"online":0,"problems":1,"devices":["cold/\"a\""]})");
}

TEST_CASE("missing and unheard devices become problems one TTL after the start") {
  Ttl ttl{30s};
  Duration grace = 30s;
  SUBCASE("a length") {}
  SUBCASE("while online") {
    ttl = Ttl::while_online();
    grace = 5min;
  }
  Site site({group("cold", ttl, {"cold/missing"})});
  site.report("cold/unheard", /*replayed=*/true);
  site.pass(grace - 1s);
  CHECK(site.retained["es/groups/cold"] == none_yet);
  site.pass(2s);
  CHECK(site.retained["es/groups/cold"] ==
        R"({"ok":false,"online":0,"problems":2,"devices":["cold/missing","cold/unheard"]})");
}

TEST_CASE("an outage raises no alarm for devices that were online, and hides no earlier one") {
  Site site({group("g", Ttl::while_online())});
  site.report("g/dead", /*replayed=*/true);
  site.report("g/lamp");
  site.pass(6min);
  site.reconnect();
  site.pass(5min - 1s);
  CHECK(site.retained["es/groups/g"] ==
        R"({"ok":false,"online":0,"problems":1,"devices":["g/dead"]})");
  site.pass(2s);
  CHECK(site.retained["es/groups/g"] ==
        R"({"ok":false,"online":0,"problems":2,"devices":["g/dead","g/lamp"]})");
}

TEST_CASE("a swap that leaves the counts alone is noticed") {
  Site site;
  site.report("g/a");
  site.report("g/b");
  site.apply({.device = "g/a", .availability = Availability::offline});
  site.pass(2s);
  site.report("g/a");
  site.apply({.device = "g/b", .availability = Availability::offline});
  site.pass(1s);
  CHECK(site.retained["es/groups/g"] ==
        R"({"ok":false,"online":1,"problems":1,"devices":["g/b"]})");
}

TEST_CASE("a large group is counted in slices, and names twenty devices") {
  Site site({group("g", Ttl{1s})});
  std::string first_twenty;
  for (int number = 10'000; number < 12'500; ++number) {
    const std::string id = "g/" + std::to_string(number);
    site.report(id);
    if (number < 10'020) {
      first_twenty += (first_twenty.empty() ? "\"" : ",\"") + id + "\"";
    }
  }
  site.now += 2s;
  while (site.store.maintain(site.now)) {
  }
  CHECK(site.summaries.step(site.now));
  site.pass(1s);
  CHECK(site.retained["es/groups/g"] ==
        R"({"ok":false,"online":0,"problems":2500,"devices":[)" + first_twenty + "]}");
}

TEST_CASE("the summary of a group that has gone is cleared, even if an earlier run left it") {
  Site site;
  site.report("g/a");
  site.report("stays/a");
  site.summaries.notice_retained("es/groups/old");
  site.summaries.notice_retained("es/groups/stays");
  site.summaries.notice_retained("es/groups/not/ours");
  site.summaries.notice_retained("es/status");
  site.pass(2s);
  site.apply({.device = "g/a", .removes = true});
  site.pass(1s);
  CHECK(site.retained == std::map<std::string, std::string>{{"es/groups/g", ""},
                                                            {"es/groups/old", ""},
                                                            {"es/groups/stays", one_online}});
}

TEST_CASE("a summary reaches the broker in the end") {
  Site site;
  site.report("g/a");
  SUBCASE("after the queue was full") {
    site.has_room = false;
    site.pass(2s);
    site.has_room = true;
  }
  SUBCASE("after the broker came back empty") {
    site.pass(2s);
    site.retained.clear();
    site.reconnect();
  }
  site.pass(2s);
  CHECK(site.retained["es/groups/g"] == one_online);
}

TEST_CASE("an outage publishes no summary") {
  Site site({group("g", Ttl{10s})});
  site.report("g/a");
  site.pass(2s);
  site.store.set_broker_connected(false, site.now);
  site.pass(20s);
  CHECK(site.publications == 1);
}

TEST_CASE("a group's name is encoded only where a topic cannot hold it") {
  CHECK(alerts::topic_level("Kühl raum_1") == "Kühl raum_1");
  CHECK(alerts::topic_level("\u4FFF") == "\u4FFF");
  CHECK(alerts::topic_level("a+b") == "a%2Bb");
  CHECK(alerts::topic_level("#") == "%23");
  CHECK(alerts::topic_level("a/b") == "a%2Fb");
  CHECK(alerts::topic_level("%23") == "%2523");
  CHECK(alerts::topic_level("a\n") == "a%0A");
  CHECK(alerts::topic_level("\xC2\x85") == "%C2%85");
  CHECK(alerts::topic_level("\xEF\xB7\x90") == "%EF%B7%90");
  CHECK(alerts::topic_level("\xEF\xBF\xBE") == "%EF%BF%BE");
  CHECK(alerts::topic_level("\xF0\x9F\xBF\xBF") == "%F0%9F%BF%BF");
}

}  // namespace
}  // namespace edgestate
