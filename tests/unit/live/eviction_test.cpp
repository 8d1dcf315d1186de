#include "rig.hpp"

namespace edgestate::test {
namespace {

constexpr std::uint64_t small_cap = limits::least_memory;

/// Sends new devices, a thousand a second. Returns how many were taken.
int flood(Rig& rig, const std::string& prefix, int count) {
  int taken = 0;
  for (int i = 0; i < count; ++i) {
    rig.now += 1ms;
    taken += rig.send(prefix + std::to_string(i), {number("t", 1)}) == Outcome::applied ? 1 : 0;
  }
  REQUIRE(rig.store.stats().used_bytes <= rig.store.stats().max_bytes);
  return taken;
}

TEST_CASE("busy devices outlast a flood, also across the wrap of the 24-bit clock") {
  const BootTime wrap{std::chrono::seconds{1 << 24}};
  for (const BootTime start : {BootTime{0s}, wrap - 5s}) {
    Rig rig({.max_memory = std::uint64_t{1} << 20}, start);
    for (const char* id : {"g/written", "g/read", "g/looked at"}) {
      rig.send(id, {number("t", 1)});
    }
    for (int second = 0; second < 30; ++second) {
      REQUIRE(flood(rig, "g/" + std::to_string(second) + "-", 1000) == 1000);
      REQUIRE(rig.has("g/written"));
      rig.send("g/written", {number("t", 1)});
      rig.store.touch("g/read", rig.now);
    }
    CHECK(rig.has("g/read"));
    CHECK_FALSE(rig.has("g/looked at"));
    CHECK(rig.store.stats().evicted == 30'003 - rig.store.stats().devices);
    rig.store.verify();
  }
}

TEST_CASE("under LFU a device that was used often outlasts newer ones") {
  Rig rig({.max_memory = small_cap, .eviction = EvictionPolicy::lfu});
  for (int i = 0; i < 500; ++i) {
    rig.send("g/popular", {number("t", 1)});
  }
  flood(rig, "g/a", 20'000);
  CHECK(rig.has("g/popular"));
  rig.now += 1h;
  flood(rig, "g/b", 20'000);
  CHECK_FALSE(rig.has("g/popular"));
}

TEST_CASE("under LFU a sensor that reports every five minutes outlasts passers-by") {
  Rig rig({.max_memory = small_cap, .eviction = EvictionPolicy::lfu});
  for (int report = 0; report < 10; ++report) {
    rig.now += 5min;
    rig.send("g/regular", {number("t", 1)});
  }
  flood(rig, "g/", 20'000);
  CHECK(rig.has("g/regular"));
}

TEST_CASE("with no eviction a full store refuses new devices, and still updates known ones") {
  Rig rig({.max_memory = small_cap, .eviction = EvictionPolicy::none});
  const int taken = flood(rig, "g/", 5000);
  CHECK(taken < 5000);
  CHECK(rig.send("g/new", {number("t", 1)}) == Outcome::store_full);

  const std::string text(100, 'x');
  int grown = 0;
  while (rig.send("g/" + std::to_string(grown), {{"t", std::string_view(text)}}) ==
         Outcome::applied) {
    ++grown;
  }
  CHECK(grown > 0);
  CHECK(rig.fresh("g/" + std::to_string(grown)) == Texts{{"t", "1"}});
  CHECK(rig.send("g/" + std::to_string(grown), {number("t", 2)}) == Outcome::applied);
  CHECK(rig.store.stats().devices == taken);
  CHECK(rig.store.stats().used_bytes <= small_cap);
}

TEST_CASE("pinned, expected and held devices are never evicted, however many they are") {
  Rig rig({.max_memory = small_cap,
           .groups = {{.name = "pinned", .options = {.pinned = true}},
                      {.name = "g", .expect = {"g/expected"}}}});
  rig.send("g/expected", {number("t", 1)});
  rig.apply({.device = "g/held", .hold = true}, {number("t", 1)});
  REQUIRE(flood(rig, "pinned/", 2600) == 2600);
  CHECK(flood(rig, "g/", 10'000) == 10'000);
  CHECK(rig.store.groups().at(1).devices == 2600);
  CHECK(rig.has("g/expected"));
  CHECK(rig.has("g/held"));

  rig.apply({.device = "g/held", .hold = false});
  flood(rig, "g/again", 10'000);
  CHECK_FALSE(rig.has("g/held"));
  rig.store.verify();
}

TEST_CASE("a flood in a group with its own cap evicts only its own") {
  Rig rig({.max_memory = small_cap, .source_defaults = {{"ble", {.memory_share = 0.125}}}});
  rig.send("freezer/a", {number("t", 1)});
  CHECK(flood(rig, "ble/", 20'000) == 20'000);
  CHECK(rig.has("freezer/a"));
  CHECK(rig.store.groups().at(0).used_bytes <= small_cap / 8);
}

TEST_CASE("a group that takes a source's devices under another name keeps the source's cap") {
  Rig rig({.max_memory = small_cap,
           .groups = {{.name = "tags", .match = {"ble/*"}}},
           .source_defaults = {{"ble", {.ttl = Ttl{1h}, .memory_share = 0.125}}}});
  rig.send("freezer/a", {number("t", 1)});
  CHECK(flood(rig, "ble/", 20'000) == 20'000);
  REQUIRE(rig.has("freezer/a"));
  CHECK(rig.store.groups().at(1).ttl == Ttl{1h});
}

TEST_CASE("neither a replay nor a write that can never fit evicts anything") {
  Rig rig({.max_memory = small_cap});
  flood(rig, "g/", 5000);
  const std::uint64_t evicted = rig.store.stats().evicted;
  const std::string text(limits::value_bytes, 'x');
  const Value large{std::string_view(text)};
  CHECK(rig.replay("g/replayed", {{"a", large}}) == Outcome::store_full);
  CHECK(
      rig.send("g/huge", {{"a", large}, {"b", large}, {"c", large}, {"d", large}, {"e", large}}) ==
      Outcome::store_full);
  CHECK(rig.store.stats().evicted == evicted);
  CHECK(rig.send("g/large", {{"a", large}}) == Outcome::applied);
}

TEST_CASE("names that are no longer used are given back") {
  Rig rig({.max_memory = small_cap});
  for (int i = 0; i < 30'000; ++i) {
    const std::string name = "invented-" + std::to_string(i);
    REQUIRE(rig.send("g/" + std::to_string(i / 50), {number(name, 1)}) == Outcome::applied);
    REQUIRE(rig.store.stats().used_bytes <= small_cap);
  }
  rig.store.verify();
  rig.wait(24h * 8);
  CHECK(rig.store.stats().used_bytes == 0);
}

TEST_CASE("a lower cap is reached by eviction, unless it is below what cannot be evicted") {
  const std::vector<GroupRule> pin_old{{.name = "old", .options = {.pinned = true}}};
  const std::vector<GroupRule> pin_new{{.name = "new", .options = {.pinned = true}}};
  Rig rig;
  flood(rig, "old/", 1000);
  flood(rig, "new/", 20'000);
  CHECK(rig.reconfigure({.max_memory = small_cap, .groups = pin_new})
            .starts_with("devices that cannot be evicted"));
  CHECK(rig.reconfigure({.max_memory = small_cap, .eviction = EvictionPolicy::none})
            .starts_with("devices that cannot be evicted"));
  CHECK(rig.reconfigure(
               {.groups = {{.name = "old", .options = {.pinned = true, .max_memory = 1000}}}})
            .starts_with("group \"old\""));
  CHECK(rig.store.stats().devices == 21'000);

  CHECK(rig.reconfigure({.max_memory = small_cap, .groups = pin_old}).empty());
  CHECK(rig.store.stats().used_bytes <= small_cap);
  CHECK(rig.store.groups().at(1).devices == 1000);
  rig.store.verify();
}

TEST_CASE("the lowest cap that is accepted holds, with pinned devices in many groups") {
  StoreSettings settings{.groups = {{.name = "default", .options = {.pinned = true}}}};
  Rig rig(settings);
  for (int group = 0; group < 300; ++group) {
    flood(rig, std::to_string(group) + "/", 20);
  }
  settings.max_memory = small_cap;
  while (!rig.reconfigure(settings).empty()) {
    settings.max_memory += 64 << 10;
  }
  CHECK(rig.store.stats().used_bytes <= settings.max_memory);
}

TEST_CASE("eviction cannot be turned off while the store is still over a lowered cap") {
  Rig rig;
  flood(rig, "g/", 20'000);
  rig.store.reconfigure({.max_memory = small_cap}, rig.now, [](const auto& /*refusal*/) {});
  while (rig.store.stats().max_bytes != small_cap) {
    rig.store.maintain(rig.now);
  }
  CHECK(rig.reconfigure({.max_memory = small_cap, .eviction = EvictionPolicy::none})
            .starts_with("devices that cannot be evicted"));
  CHECK(rig.store.stats().used_bytes <= small_cap);
}

TEST_CASE("a full store that cannot evict takes the same settings, but not many more groups") {
  StoreSettings settings{.max_memory = small_cap, .eviction = EvictionPolicy::none};
  Rig rig(settings);
  flood(rig, "g/", 5000);
  CHECK(rig.reconfigure(settings).empty());
  for (int digits = 0; digits < 100; ++digits) {
    const std::string name = std::to_string(100 + digits).substr(1);
    settings.groups.push_back({.name = name, .match = {"g/*" + name}});
  }
  CHECK(rig.reconfigure(settings).starts_with("devices that cannot be evicted"));
  CHECK(rig.store.stats().used_bytes <= small_cap);
}

}  // namespace
}  // namespace edgestate::test
