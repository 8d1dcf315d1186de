#include "gateway/registry/registry.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "gateway/control/refusal.hpp"
#include "storage/snapshot/memory_persistence.hpp"

namespace edgestate::test {
namespace {

using namespace std::chrono_literals;

/// A gateway's registry in simulated time.
struct Rig {
  Rig() { start(); }

  void start() {
    while (disk.settle()) {
    }
    registry.reset();
    store.emplace(StoreSettings{}, now, 1);
    registry.emplace(*store, disk, clock, now);
    wait();
  }

  /// The machine comes back after `downtime`, with a date that cannot be believed yet.
  void reboot(Duration downtime) {
    clock.wall_offset += now.time_since_epoch() + downtime;
    clock.boot_id += "'";
    clock.synchronised = false;
    now = BootTime{5s};
    start();
  }

  void wait(Duration time = {}) {
    now += time;
    while (store->maintain(now) || registry->step(now) || disk.settle()) {
    }
  }

  void patch(std::string_view id, std::string_view body) {
    const registry::Entry entry = registry::patched(registry->find(id, now), body, clock, now);
    registry->set(id, entry, now, [](const auto& /*failure*/) {});
    wait();
  }

  std::string shown(std::string_view id) const {
    std::string json;
    registry::append_entry(json, registry->find(id, now), clock);
    return json;
  }

  void report(std::string_view id) {
    const FieldChange reading{.name = "n", .value = std::int64_t{1}};
    REQUIRE(store->apply({.device = id, .fields = std::span(&reading, 1)}, now) ==
            Outcome::applied);
    wait();
  }

  Duration mute_left(std::string_view id) const {
    const DeviceOverride* in_force = store->override_of(id);
    return in_force == nullptr ? 0ms : in_force->muted_until.value_or(now) - now;
  }

  Records& records() { return disk.records("registry"); }

  BootTime now{1000s};
  // 2026-03-01T10:00:00Z at first.
  ClockState clock{.boot_id = "boot", .wall_offset = 1'772'358'200s, .synchronised = true};
  MemoryPersistence disk;
  std::optional<Store> store;
  std::optional<Registry> registry;
};

}  // namespace

TEST_CASE("a patch merges, null clears, and a restart keeps the entry") {
  Rig rig;
  rig.patch("g/a", R"({"name":"Kühlung","area":"Cellar","ttl":90,"watch":true,"mute":"1.5 H"})");
  rig.patch("g/a", R"({"area":null})");
  rig.start();
  CHECK(rig.shown("g/a") == R"({"name":"Kühlung","ttl":"1m30s","watch":true,"mute":"1h30m",)"
                            R"("muted_until":"2026-03-01T11:30:00.000Z"})");
  CHECK((*rig.store->override_of("g/a") ==
         DeviceOverride{
             .name = "Kühlung", .ttl = Ttl(90s), .muted_until = rig.now + 90min, .watched = true}));

  rig.patch("g/a", R"({"ttl":"AUTO","mute":"Forever","name":"","watch":false})");
  rig.start();
  CHECK(rig.shown("g/a") == R"({"ttl":"auto","mute":"forever","muted_until":"forever"})");
  rig.patch("g/a", R"({"ttl":null,"mute":"0s"})");
  CHECK(rig.records().size() == 0);
  CHECK(rig.store->override_of("g/a") == nullptr);
}

TEST_CASE("a bad value is refused by its key, and changes nothing") {
  Rig rig;
  const std::vector<std::pair<std::string, std::string>> faults{
      {"name", "7"},     {"name", '"' + std::string(256, 'x') + '"'},
      {"ttl", "0"},      {"ttl", R"("soon")"},
      {"mute", "-5"},    {"mute", "true"},
      {"watch", "1"},    {"retired", R"("yes")"},
      {"colour", "null"}};
  for (const auto& [key, value] : faults) {
    const std::string body = fmt::format(R"({{"area":"Cellar","{}":{}}})", key, value);
    CHECK_THROWS_WITH_AS(rig.patch("g/a", body), doctest::Contains(key.c_str()), control::Refusal);
  }
  CHECK_THROWS_AS(rig.patch("g/a", "[]"), control::Refusal);
  CHECK_THROWS_AS(rig.patch(std::string(256, 'x'), R"({"watch":true})"), control::Refusal);
  CHECK(rig.records().size() == 0);
}

TEST_CASE("a mute lasts at most its length from a reboot, until the clock says how long is left") {
  Rig rig;
  SUBCASE("muted with a synchronised clock") {
    rig.patch("g/a", R"({"mute":"10h"})");
  }
  SUBCASE("muted before the clock was synchronised") {
    rig.reboot(0s);
    rig.patch("g/a", R"({"mute":"10h"})");
    rig.clock.synchronised = true;
    rig.wait();
  }
  rig.wait(1h);
  rig.start();
  CHECK(rig.mute_left("g/a") == 9h);
  rig.reboot(2h);
  CHECK(rig.mute_left("g/a") == 10h - 5s);
  rig.clock.synchronised = true;
  rig.wait();
  CHECK(rig.mute_left("g/a") == 7h - 5s);

  rig.wait(7h);
  CHECK(rig.shown("g/a") == "{}");
  CHECK(rig.records().size() == 0);
}

TEST_CASE("an entry follows a rename, and a live reading ends a retirement") {
  Rig rig;
  rig.report("g/old");
  rig.patch("g/old", R"({"name":"Freezer","mute":"1h"})");
  rig.wait(10min);
  REQUIRE(rig.store->rename("g/old", "g/new", rig.now) == Outcome::applied);
  rig.start();
  CHECK(rig.shown("g/old") == "{}");
  CHECK(rig.registry->find("g/new", rig.now).wanted.name == "Freezer");
  CHECK(rig.mute_left("g/new") == 50min);

  rig.report("g/new");
  rig.patch("g/new", R"({"retired":true,"mute":null})");
  CHECK(!rig.store->find("g/new", rig.now));
  rig.report("g/new");
  rig.start();
  CHECK(rig.shown("g/new") == R"({"name":"Freezer"})");
}

TEST_CASE("a full registry takes no new id, but its entries can change") {
  Rig rig;
  for (std::size_t number = 0; number < Registry::most_entries; ++number) {
    rig.records().put("g/" + std::to_string(number), R"({"name":"x"})");
  }
  CHECK_THROWS_WITH(rig.patch("g/new", R"({"name":"y"})"), doctest::Contains("100000 entries"));
  rig.patch("g/1", R"({"name":"y"})");
  rig.patch("g/2", R"({"name":null})");
  rig.patch("g/new", R"({"name":"y"})");
  CHECK(rig.shown("g/new") == R"({"name":"y"})");
}

}  // namespace edgestate::test
