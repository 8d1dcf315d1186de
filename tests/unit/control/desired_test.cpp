#include "rig.hpp"

namespace edgestate::test {
namespace {

constexpr const char* on = R"({"on":true})";
constexpr const char* off = R"({"on":false})";

bool is_reported_by(const std::string& desired, Value reported) {
  Rig rig;
  rig.desire("g/a", R"({"v":)" + desired + "}");
  rig.report("g/a", {"v", reported});
  rig.wait();
  return rig.desired("g/a") == "{}";
}

}  // namespace

TEST_CASE("a value is sent only once it is on disk, and never if it cannot be saved") {
  Rig rig;
  rig.begin_desire("g/a", on);
  CHECK(rig.sent().empty());
  rig.sync();
  CHECK(rig.sent() == Lines{on});
  rig.begin_desire("g/a", R"({"level":3})");
  rig.sync(SnapshotFailure{"a write failed"});
  CHECK(rig.sent() == Lines{on});
  CHECK(rig.desired("g/a") == on);
}

TEST_CASE("a number counts in any spelling, and nothing else is loose") {
  CHECK(is_reported_by("21", 21.0));
  CHECK(is_reported_by("2.10e1", std::int64_t{21}));
  CHECK(is_reported_by("0", -0.0));
  CHECK(is_reported_by("18446744073709551615", ~std::uint64_t{0}));
  CHECK(is_reported_by(R"([1, {"a":2, "b":"\u00e9"}])", JsonArray{R"([1.0,{"b":"é","a":2.0}])"}));
  CHECK_FALSE(is_reported_by("21", 21.5));
  CHECK_FALSE(is_reported_by("9007199254740993", 9007199254740992.0));
  CHECK_FALSE(is_reported_by(R"("21")", std::int64_t{21}));
  CHECK_FALSE(is_reported_by("1", true));
}

TEST_CASE("a retained or stale reading is no report") {
  Rig rig;
  rig.desire("g/a", on);
  rig.report("g/a", {"on", true, Moment::known(rig.now - 10min)});
  rig.wait();
  CHECK(rig.desired("g/a") == on);
  rig.report("g/a", {"on", true, Moment::known(rig.now)}, /*replayed=*/true);
  rig.wait();
  CHECK(rig.desired("g/a") == on);
}

TEST_CASE("a report counts even if the next message undoes it, and a crash does not forget it") {
  Rig rig;
  rig.desire("cmd/a", on);
  rig.report("cmd/a", {"on", true});
  rig.report("cmd/a", {"on", false});
  rig.sync();
  rig.crash();
  rig.start();
  CHECK(rig.sent() == Lines{on});
  CHECK(rig.desired("cmd/a") == "{}");
}

TEST_CASE("what a device has already is not sent, unless a command against it is on its way") {
  Rig rig;
  rig.report("cmd/a", {"on", false});
  rig.desire("cmd/a", off);
  CHECK(rig.desired("cmd/a") == "{}");
  rig.desire("cmd/a", on);
  rig.begin_desire("cmd/a", off);
  rig.report("cmd/a", {"on", false});
  rig.sync();
  CHECK(rig.sent() == Lines{on, off});
}

TEST_CASE("nested values merge, and reach the device nested") {
  Rig rig;
  rig.desire("g/a", R"({"color":{"x":1,"y":2},"a.b":0,"mode":{"eco":true}})");
  rig.desire("g/a", R"({"color":{"y":3},"mode":"off","a":{"b":1}})");
  CHECK(rig.sent().back() == R"({"a":{"b":1},"color":{"x":1,"y":3},"mode":"off"})");
  rig.report("g/a", {"color.x", std::int64_t{1}});
  CHECK(rig.sent() == Lines{R"({"a":{"b":1},"color":{"y":3},"mode":"off"})"});
  rig.desire("g/a", R"({"color":null,"a.b":null,"mod":null})");
  CHECK(rig.sent().back() == R"({"mode":"off"})");
}

TEST_CASE("each value has its own TTL") {
  Rig rig;
  rig.desire("g/a", on, "10s");
  rig.desire("g/a", R"({"level":3})", "20s");
  rig.sent();
  rig.wait(9999ms);
  CHECK(rig.sent().empty());
  rig.wait(1ms);
  CHECK(rig.sent() == Lines{R"({"level":3})"});
  rig.wait(10s);
  CHECK(rig.sent() == Lines{""});
  CHECK_FALSE(rig.store->find("g/a", rig.now)->facts().held);
}

TEST_CASE("a full queue to the broker only delays a value") {
  Rig rig;
  rig.outbox_has_room = false;
  rig.desire("cmd/a", on);
  rig.outbox_has_room = true;
  rig.wait(1s);
  CHECK(rig.sent() == Lines{on});
}

TEST_CASE("a value that runs out while there is no broker is never sent") {
  Rig rig;
  rig.store->set_broker_connected(false, rig.now);
  rig.desire("cmd/a", on, "10s");
  rig.desire("cmd/b", off, "1h");
  rig.wait(10s);
  rig.store->set_broker_connected(true, rig.now);
  CHECK(rig.sent() == Lines{off});
}

TEST_CASE("after a reboot a value is sent only if it is known to have time left") {
  Rig rig;
  rig.desire("cmd/a", on, "1h");
  rig.sent();
  SUBCASE("a short outage") {
    rig.reboot(10min, /*synchronised=*/true);
    CHECK(rig.sent() == Lines{on});
    rig.wait(50min);
    CHECK(rig.desired("cmd/a") == "{}");
  }
  SUBCASE("a short outage, as it turns out") {
    rig.reboot(10min, /*synchronised=*/false);
    CHECK(rig.sent().empty());
    rig.clock.synchronised = true;
    CHECK(rig.sent() == Lines{on});
  }
  SUBCASE("a long outage, as it turns out") {
    rig.reboot(2h, /*synchronised=*/false);
    rig.clock.synchronised = true;
    CHECK(rig.sent().empty());
    CHECK(rig.desired("cmd/a") == "{}");
  }
  SUBCASE("an outage of unknown length") {
    rig.reboot(10min, /*synchronised=*/false);
    CHECK(rig.desired("cmd/a") == on);
    rig.wait(1h);
    CHECK(rig.desired("cmd/a") == "{}");
    CHECK(rig.sent().empty());
  }
}

TEST_CASE("a value under a lease that may have run out waits for word from the holder") {
  Rig rig;
  const Grant lease = rig.take({"cmd/a"}, 30s);
  rig.desire("cmd/a", on, "1h", lease.id);
  rig.sent();
  rig.crash();
  rig.now += 10min;
  rig.start();
  CHECK(rig.sent().empty());
  SUBCASE("which comes") {
    rig.renew(lease.id);
    CHECK(rig.sent() == Lines{on});
  }
  SUBCASE("which does not") {
    rig.wait(30s);
    CHECK(rig.sent().empty());
    CHECK(rig.desired("cmd/a") == "{}");
  }
}

}  // namespace edgestate::test
