#include "rig.hpp"

namespace edgestate::test {
namespace {

constexpr Duration three_years = std::chrono::days{3 * 365};

/// Leaves a file in which g/a was measured ten seconds ago.
void save_one_reading(Machine& machine) {
  Run run(machine);
  run.send("g/a", {number("t", 1)});
  run.wait(10s);
  run.save();
}

/// A missing file makes the next snapshot hold everything.
void rewrite_file(Run& run) {
  fs::remove(run.machine.file());
  run.save();
}

}  // namespace

TEST_CASE("downtime within a boot counts, whatever the date does") {
  Machine machine;
  machine.set_date(machine.true_date, false);
  save_one_reading(machine);
  for (const Duration step : {three_years, -three_years}) {
    machine.set_date(machine.true_date + step, false);
    CHECK(Run(machine).readings("g/a") == Lines{"t=1 fresh 10s"});
  }
  machine.pass(1h);
  const Run run(machine);
  CHECK(run.readings("g/a") == Lines{"t=1 stale 3610s"});
  CHECK(run.status("g/a") == "silent/timeout");
  CHECK(run.warnings() == "");
}

TEST_CASE("downtime across a reboot counts when both clocks are synchronised") {
  Machine machine;
  save_one_reading(machine);
  machine.reboot(60s);
  machine.synchronise();
  CHECK(Run(machine).readings("g/a") == Lines{"t=1 fresh 70s"});

  machine.reboot(1h);
  machine.synchronise();
  CHECK(Run(machine).readings("g/a") == Lines{"t=1 stale 3670s"});

  machine.reboot(std::chrono::days{8});
  machine.synchronise();
  Run run(machine);
  run.wait(1s);
  CHECK(!run.has("g/a"));
}

TEST_CASE("after a boot with a saved or 1970 clock, ages are unknown until it is synchronised") {
  for (const bool clock_was_saved : {true, false}) {
    for (const Duration downtime : {Duration{60s}, Duration{1h}}) {
      Machine machine;
      save_one_reading(machine);
      const WallTime saved_date = machine.true_date;
      machine.reboot(downtime);
      if (clock_was_saved) {
        machine.set_date(saved_date, false);
      }
      Run run(machine);
      run.wait(5s);
      CHECK(run.readings("g/a") == Lines{"t=1 stale ?"});
      CHECK(run.status("g/a") == "silent/unheard");
      CHECK(run.snapshots.status().awaiting_clock);
      CHECK(mentions(run.warnings(), "until the clock is synchronised"));
      run.send("g/b", {number("t", 2)});

      machine.synchronise();
      run.wait(5s);
      CHECK(run.readings("g/a") == Lines{downtime == 1h ? "t=1 stale 3620s" : "t=1 fresh 80s"});
      CHECK(run.status("g/a") == (downtime == 1h ? "silent/timeout" : "online"));
      CHECK(run.readings("g/b") == Lines{"t=2 fresh 5s"});
      CHECK(!run.snapshots.status().awaiting_clock);
    }
  }
}

TEST_CASE("a date outlasts boots that never synchronise, and a rewrite in them") {
  Machine machine;
  save_one_reading(machine);
  machine.reboot(20s);
  {
    Run run(machine);
    rewrite_file(run);
  }
  machine.reboot(30s);
  CHECK(Run(machine).snapshots.status().awaiting_clock);
  machine.synchronise();
  CHECK(Run(machine).readings("g/a") == Lines{"t=1 fresh 60s"});
}

TEST_CASE("what was saved before the clock was synchronised gets its date afterwards") {
  Machine machine;
  machine.reboot(0s);
  {
    Run run(machine);
    run.send("g/a", {number("t", 1)});
    run.save();
    const auto saved_at = run.snapshots.status().last;
    machine.synchronise();
    run.wait(30s);
    run.step_until([&] { return run.snapshots.status().last != saved_at; });
  }
  machine.reboot(15s);
  machine.synchronise();
  CHECK(Run(machine).readings("g/a") == Lines{"t=1 fresh 45s"});
}

TEST_CASE("a step of the date after synchronising does not reach the next boot") {
  Machine machine;
  {
    Run run(machine);
    run.send("g/a", {number("t", 1)});
    // Setting the date by hand makes the kernel report an unsynchronised clock.
    machine.set_date(machine.true_date - three_years, false);
    run.wait(10s);
    run.save();
  }
  machine.reboot(10s);
  machine.synchronise();
  CHECK(Run(machine).readings("g/a") == Lines{"t=1 fresh 20s"});
}

TEST_CASE("a machine that never synchronises keeps its readings, stale, for keep_stale") {
  Machine machine;
  machine.set_date(machine.true_date, false);
  save_one_reading(machine);
  CHECK(query(machine.file(), "SELECT measured_at FROM readings") == Lines{"1772359200000"});
  machine.reboot(1s);
  machine.set_date(machine.true_date, false);

  Run run(machine);
  CHECK(mentions(run.warnings(), "never synchronised"));
  CHECK(!run.snapshots.status().awaiting_clock);
  run.wait(std::chrono::days{7} - 1s);
  CHECK(run.readings("g/a") == Lines{"t=1 stale ?"});
  run.send("g/b", {number("t", 2)});
  run.wait(2s);
  CHECK(!run.has("g/a"));
  CHECK(run.readings("g/b") == Lines{"t=2 fresh 2s"});
}

TEST_CASE("a trusted clock that has gone back revives nothing, then or later") {
  Machine machine;
  save_one_reading(machine);
  machine.reboot(1h);
  machine.set_date(Machine::first_date - 10min, true);
  Run run(machine);
  CHECK(run.readings("g/a") == Lines{"t=1 stale ?"});
  run.wait(11min);
  CHECK(run.readings("g/a") == Lines{"t=1 stale ?"});
}

TEST_CASE("a restore keeps offline, and keeps an unknown age unknown") {
  Machine machine;
  {
    Run run(machine);
    run.send("g/off", {number("t", 1)});
    run.apply({.device = "g/off", .availability = Availability::offline});
    run.apply({.device = "g/retained", .replayed = true}, {number("t", 2)});
    run.apply({.device = "g/member", .bridge = "g/bridge"}, {number("t", 3)});
    run.apply({.device = "g/bridge", .availability = Availability::offline});
    run.save();
  }
  for (int boot = 0; boot < 3; ++boot) {
    Run run(machine);
    CHECK(run.status("g/off") == "offline/announced");
    CHECK(run.status("g/member") == "offline/bridge");
    CHECK(run.status("g/retained") == "silent/unheard");
    CHECK(run.readings("g/retained") == Lines{"t=2 stale ?"});
    CHECK(query(machine.file(), "SELECT measured_at FROM readings WHERE device = 'g/retained'") ==
          Lines{"NULL"});
    rewrite_file(run);
    machine.reboot(5s);
    machine.synchronise();
  }
}

TEST_CASE("a late message does not overwrite a newer reading that was restored") {
  Machine machine;
  save_one_reading(machine);
  machine.reboot(20s);
  machine.synchronise();
  Run run(machine);
  run.send("g/a", {{"t", std::int64_t{0}, Moment::known(machine.now - 31s)}});
  CHECK(run.readings("g/a") == Lines{"t=1 fresh 30s"});
  run.send("g/a", {{"t", std::int64_t{2}, Moment::known(machine.now - 29s)}});
  CHECK(run.readings("g/a") == Lines{"t=2 fresh 29s"});
}

}  // namespace edgestate::test
