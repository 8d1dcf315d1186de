#include "rig.hpp"

namespace edgestate::test {
namespace {

TEST_CASE("a value that ends while the broker hangs is not sent, and one that stands is") {
  Rig rig;
  const Grant lease = rig.take({"cmd/valve"}, 20s);
  rig.broker_hangs = true;
  rig.desire("cmd/valve", R"({"open":true})", "10s", lease.id);
  rig.desire("cmd/lamp", R"({"on":true})");

  SUBCASE("it runs out") {
    rig.wait(10s);
  }
  SUBCASE("it runs out while the loop stands still") {
    rig.now += 10s;
  }
  SUBCASE("its lease is released") {
    rig.release(lease.id);
  }
  SUBCASE("its lease is broken") {
    rig.leases().break_lease("cmd/valve", [](const auto& /*failure*/) {});
  }
  SUBCASE("it is taken back") {
    rig.begin_desire("cmd/valve", R"({"open":null})", "1h", lease.id);
  }
  SUBCASE("it is replaced by a value that is not on disk yet") {
    rig.begin_desire("cmd/valve", R"({"open":false})", "1h", lease.id);
  }
  rig.thaw();
  CHECK(rig.sent() == Lines{R"({"on":true})"});
}

TEST_CASE("what still stands of a message that was taken back is sent once") {
  for (const char* id : {"cmd/valve", "barn/valve"}) {
    Rig rig;
    rig.broker_hangs = true;
    rig.desire(id, R"({"flow":3})");
    rig.desire(id, R"({"open":true})", "2s");
    rig.wait(3s);
    rig.thaw();
    CHECK(rig.sent() == Lines{R"({"flow":3})"});
  }
}

TEST_CASE("a queued value lasts as long as its lease, renewed or not") {
  for (const bool renewed : {false, true}) {
    Rig rig;
    const Grant lease = rig.take({"cmd/valve"}, 5s);
    rig.broker_hangs = true;
    rig.desire("cmd/valve", R"({"open":true})", "1h", lease.id);
    rig.wait(4s);
    if (renewed) {
      rig.renew(lease.id);
    }
    rig.now += 2s;
    rig.thaw();
    CHECK(rig.sent() == (renewed ? Lines{R"({"open":true})"} : Lines{}));
  }
}

TEST_CASE("what is outstanding is sent again 5 s and 30 s after each live online of its bridge") {
  Rig rig;
  const Observation listing{
      .device = "cmd/lamp", .evidence = Evidence::listing, .bridge = "cmd//hub"};
  REQUIRE(rig.store->observe(listing, rig.now).outcome == Outcome::applied);
  rig.desire("cmd/lamp", R"({"on":true})");
  rig.desire("cmd/elsewhere", R"({"on":false})");
  rig.sent();
  const auto seconds_with_a_resend = [&](bool replayed) {
    rig.control->desired().notice({.device = "cmd//hub",
                                   .evidence = Evidence::online,
                                   .replayed = replayed,
                                   .is_bridge = true});
    std::vector<int> seconds;
    for (int second = 1; second <= 60; ++second) {
      rig.wait(1s);
      for (const std::string& payload : rig.sent()) {
        CHECK(payload == R"({"on":true})");
        seconds.push_back(second);
      }
    }
    return seconds;
  };
  CHECK(seconds_with_a_resend(true).empty());
  CHECK(seconds_with_a_resend(false) == std::vector{5, 30});
  CHECK(seconds_with_a_resend(false) == std::vector{5, 30});
}

TEST_CASE("only a value that runs out unreported is unconfirmed, and only once") {
  Rig rig;
  rig.desire("barn/valve", R"({"open":true,"flow":3,"mode":1})", "4s");
  rig.desire("barn/valve", R"({"mode":null})");
  rig.report("barn/valve", {"flow", std::int64_t{3}});
  rig.wait(3s);
  CHECK(rig.unconfirmed.empty());

  SUBCASE("noticed by the clock") {
    rig.wait(1s);
  }
  SUBCASE("noticed by the next write") {
    rig.now += 1s;
    rig.desire("barn/valve", R"({"other":1})");
  }
  rig.wait(1min);
  CHECK(rig.unconfirmed == Lines{"barn/valve open"});
}

TEST_CASE("breaking a lease ends all its holds, and serves the next in the queue") {
  Rig rig;
  const Grant stuck = rig.take({"barn/pump", "barn/valve"});
  rig.reenter(stuck.id);
  const auto next = rig.ask({.devices = {"barn/pump"}, .owner = "next", .wait = 1min});
  CHECK_THROWS_AS(rig.leases().break_lease("barn/lamp", {}), Refusal);

  bool done = false;
  rig.leases().break_lease("barn/valve", [&](const auto& /*failure*/) { done = true; });
  CHECK_FALSE(done);
  rig.sync();
  CHECK(done);
  CHECK(rig.renew(stuck.id)->refusal);
  REQUIRE(rig.leases().list().size() == 1);
  CHECK(rig.leases().list().front().fence == next->grant.value().fence);
}

}  // namespace
}  // namespace edgestate::test
