#include "rig.hpp"

namespace edgestate::test {

TEST_CASE("a lease is granted only once it is on disk, and lasts from then") {
  Rig rig;
  const auto asked = rig.ask({.devices = {"g/a"}, .ttl = 1s});
  rig.wait(5s);
  CHECK(asked->waits());
  rig.sync();
  REQUIRE(asked->grant);
  rig.wait(1s);
  CHECK(rig.ask({.devices = {"g/a"}})->refusal);
  rig.wait(1ms);
  CHECK(rig.renew(asked->grant->id)->refusal);
  CHECK(rig.take({"g/a"}).fence > asked->grant->fence);
}

TEST_CASE("small requests cannot overtake a large one, but unrelated ones go ahead") {
  Rig rig;
  const Grant first = rig.take({"g/a"});
  const auto large = rig.ask({.devices = {"g/a", "g/b"}, .owner = "large", .wait = 10s});
  const auto small = rig.ask({.devices = {"g/b"}, .wait = 10s});
  CHECK(rig.ask({.devices = {"g/b"}})->refusal->what() ==
        doctest::String("g/b is kept for \"large\", who asked first"));
  rig.take({"g/c"});
  CHECK(small->waits());

  SUBCASE("when the holder releases") {
    rig.release(first.id);
    rig.sync();
    CHECK(large->grant);
    CHECK(small->waits());
  }
  SUBCASE("when the large one hangs up") {
    rig.leases().abandon(large->ticket);
    rig.sync();
    CHECK(small->grant);
  }
  SUBCASE("when the large one gives up") {
    rig.wait(10s);
    rig.sync();
    CHECK(large->refusal->what() == doctest::String("g/a is leased to \"first\""));
    CHECK(small->grant);
  }
}

TEST_CASE("a client that hangs up while its lease is being saved does not keep it") {
  Rig rig;
  rig.leases().abandon(rig.ask({.devices = {"g/a"}})->ticket);
  rig.take({"g/a"});
}

TEST_CASE("a failing disk grants nothing new, but lets holders renew") {
  Rig rig;
  const Grant held = rig.take({"g/a"}, 10s);
  const auto other = rig.ask({.devices = {"g/b"}});
  const auto again = rig.reenter(held.id, {.ttl = 1h});
  rig.sync(SnapshotFailure{"no space", true});
  CHECK(other->refusal->kind() == Refusal::Kind::full);
  CHECK(again->refusal->kind() == Refusal::Kind::full);
  const auto renewed = rig.renew(held.id);
  CHECK(renewed->grant->holds == 1);
  CHECK(renewed->grant->ttl == 10s);
  rig.take({"g/b"});
}

TEST_CASE("a disk that hangs makes only so many requests wait") {
  Rig rig;
  for (int i = 0; i < 1024; ++i) {
    rig.begin_desire("g/a", R"({"on":true})");
  }
  CHECK(rig.ask({.devices = {"g/b"}})->refusal->kind() == Refusal::Kind::busy);
  rig.sync();
  rig.take({"g/b"});
}

TEST_CASE("an inner hold cannot shorten a lease") {
  Rig rig;
  const Grant outer = rig.take({"g/a"}, 60s);
  const auto inner = rig.reenter(outer.id, {.ttl = 1s});
  rig.sync();
  CHECK(inner->grant->holds == 2);
  CHECK(rig.renew(outer.id, 1s)->grant->ttl == 60s);
}

TEST_CASE("a reboot allows a lease its whole TTL again, as renewals are not saved") {
  Rig rig;
  const Grant held = rig.take({"g/a"}, 30s);
  rig.reboot(24h, /*synchronised=*/false);
  rig.wait(29s);
  CHECK(rig.ask({.devices = {"g/a"}})->refusal);
  rig.wait(1s);
  CHECK(rig.take({"g/a"}).fence > held.fence);
}

TEST_CASE("fences grow when the date goes back, and when the file is lost") {
  Rig rig;
  const Grant first = rig.take({"g/a"});
  rig.release(first.id);
  rig.sync();
  SUBCASE("the date") {
    rig.reboot(-24h, /*synchronised=*/false);
  }
  SUBCASE("the file") {
    rig.disk.clear();
    rig.reboot(1s, /*synchronised=*/true);
  }
  CHECK(rig.take({"g/a"}).fence > first.fence);
}

TEST_CASE("of two saved leases on one device, the later is restored") {
  Rig rig;
  const Grant earlier = rig.take({"g/a", "g/b"});
  auto earlier_disk = rig.disk;
  rig.release(earlier.id);
  const Grant later = rig.take({"g/a"});
  rig.disk.merge(earlier_disk);
  rig.crash();
  rig.start();
  CHECK(rig.renew(earlier.id)->refusal);
  CHECK(rig.renew(later.id)->grant);
  rig.take({"g/b"});
}

TEST_CASE("after a salvage, leases that were forgotten get a minute to run out") {
  Rig rig;
  rig.take({"g/a"}, 1min);
  rig.disk.clear();
  rig.crash();
  rig.start(/*salvaged=*/true);
  rig.sync();
  SUBCASE("in the same run") {}
  SUBCASE("in the next run, whose file is sound") {
    rig.crash();
    rig.start();
  }
  const auto waiter = rig.ask({.devices = {"g/a"}, .wait = 2min});
  rig.wait(1min);
  rig.sync();
  CHECK(waiter->waits());
  CHECK(rig.ask({.devices = {"g/b"}})->refusal->kind() == Refusal::Kind::conflict);
  rig.wait(1ms);
  rig.sync();
  CHECK(waiter->grant);

  rig.crash();
  rig.start();
  rig.take({"g/b"});
}

TEST_CASE("a salvage cannot revive a lease whose device has gone to another") {
  Rig rig;
  const Grant lasting = rig.take({"g/b"}, 1h);
  const Grant ended = rig.take({"g/a"}, 1s);
  const auto earlier_disk = rig.disk;
  rig.wait(2s);
  rig.take({"g/a"});
  rig.disk = earlier_disk;
  rig.crash();
  rig.start(/*salvaged=*/true);
  CHECK(rig.renew(ended.id)->refusal);
  CHECK(rig.reenter(ended.id)->refusal);
  CHECK_THROWS_AS(rig.leases().admit("g/a", ended.id), Refusal);
  CHECK(rig.renew(lasting.id)->grant);
}

TEST_CASE("waiters and leased devices are bounded") {
  Rig rig;
  const Grant held = rig.take({"g/a"});
  for (std::size_t i = 0; i < control::most_waiters; ++i) {
    REQUIRE(rig.ask({.devices = {"g/a"}, .wait = 1s})->waits());
  }
  CHECK(rig.ask({.devices = {"g/a"}, .wait = 1s})->refusal->kind() == Refusal::Kind::busy);
  rig.wait(1s);

  Lines many;
  while (many.size() + 1 < control::most_leased_devices) {
    many.push_back("g/" + std::to_string(many.size()));
  }
  rig.take(many);
  CHECK(rig.ask({.devices = {"g/b"}})->refusal->kind() == Refusal::Kind::busy);
  rig.release(held.id);
  rig.take({"g/b"});
}

}  // namespace edgestate::test
