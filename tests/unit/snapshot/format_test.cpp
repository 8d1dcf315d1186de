// format-1.db is a file as release 0.1.0 wrote it. Every later release must open it whole, so it is
// never made again: a new format gets a file of its own.

#include <limits>

#include "power_cut_disk.hpp"

namespace edgestate::test {
namespace {

/// Uses every part of the format, over two boots.
void write_sample(Machine& machine) {
  {
    Run run(machine);
    run.send("g/values", {{"yes", true},
                          number("least", std::numeric_limits<std::int64_t>::min()),
                          {"most", std::numeric_limits<std::uint64_t>::max()},
                          {"float", 21.5},
                          {"whole", 3.0},
                          {"tiny", -1e-300},
                          {"digits", "007"sv},
                          {"gr\u00FC\u00DFe \"\U0001F321\"", "a\\b\n\x01\u20AC"sv},
                          {"empty", ""sv},
                          {"array", JsonArray{R"([1.50,"x",{"k":null}])"}}});
    run.send("g/removed", {number("n", 1)});
    run.send("g/times", {number("early", 1)});
    run.save();
    run.remove("g/removed");
    run.wait(10s);
    run.send("g/times", {number("late", 2)});
    run.apply({.device = "g/times", .replayed = true}, {number("ageless", 3)});
    run.apply({.device = "g/retained", .replayed = true}, {number("n", 4)});
    run.apply({.device = "g/off", .availability = Availability::offline}, {number("n", 5)});
    run.apply({.device = "g/member",
               .creates = true,
               .availability = Availability::offline_with_bridge,
               .bridge = "g/bridge"});
    const std::vector<NoteChange> notes{{"kept", R"({"on":true})", true}, {"lost", "x", false}};
    run.apply({.device = "g/held", .notes = notes, .hold = true});
    run.save();
  }
  machine.reboot(50s);
  Run run(machine);
  run.apply({.device = "g/dated", .replayed = true},
            {{"n", std::int64_t{6}, Moment::dated(Machine::first_date - 1h)}});
  run.send("g/unsynchronised", {number("n", 7)});
  run.save();
}

void check_sample(Machine& machine) {
  machine.clock.boot_id = "a later boot";
  machine.set_date(Machine::first_date + 100s, true);
  const Run run(machine);
  CHECK(!mentions(run.warnings(), "corrupt"));
  CHECK(run.report.devices == 7);
  CHECK(run.readings("g/values") ==
        Lines{"yes=true fresh 100s", "least=-9223372036854775808 fresh 100s",
              "most=18446744073709551615 fresh 100s", "float=21.5 fresh 100s",
              "whole=3.0 fresh 100s", "tiny=-1e-300 fresh 100s", R"(digits="007" fresh 100s)",
              "gr\u00FC\u00DFe \"\U0001F321\"=\"a\\\\b\\n\\u0001\u20AC\" fresh 100s",
              R"(empty="" fresh 100s)", R"(array=[1.50,"x",{"k":null}] fresh 100s)"});
  CHECK(run.readings("g/times") ==
        Lines{"early=1 fresh 100s", "late=2 fresh 90s", "ageless=3 stale ?"});
  CHECK(run.status("g/times") == "online");
  CHECK(run.readings("g/retained") == Lines{"n=4 stale ?"});
  CHECK(run.readings("g/dated") == Lines{"n=6 stale 3700s"});
  CHECK(run.readings("g/unsynchronised") == Lines{"n=7 stale ?"});
  CHECK(run.status("g/off") == "offline/announced");
  CHECK(run.status("g/member") == "offline/bridge");
  CHECK(run.view("g/member").facts().bridge == "g/bridge");
  CHECK(!run.has("g/removed"));
  const DeviceView held = run.view("g/held");
  CHECK((held.facts().held && held.facts().placeholder));
  CHECK(held.note("kept") == R"({"on":true})");
  CHECK(!held.note("lost"));
}

}  // namespace

TEST_CASE("a file of format 1 opens whole") {
  Machine machine;
  fs::copy(FORMAT_1_FILE, machine.file());
  check_sample(machine);
}

TEST_CASE("a file of format 1 is upgraded to what a new one would be") {
  Machine machine;
  fs::copy(FORMAT_1_FILE, machine.file());
  check_sample(machine);
  Machine other;
  write_sample(other);
  for (const char* sql : {"PRAGMA user_version", "SELECT * FROM sqlite_schema ORDER BY name"}) {
    CHECK(query(machine.file(), sql) == query(other.file(), sql));
  }
  check_sample(machine);
  check_sample(other);
}

TEST_CASE("a power cut at each step of the upgrade loses nothing") {
  bool finished = false;
  for (unsigned changes = 0; !finished; changes += stride) {
    CAPTURE(changes);
    Machine machine;
    fs::copy(FORMAT_1_FILE, machine.file());
    {
      PowerCutDisk disk(machine, changes);
      check_sample(machine);
      finished = disk.has_power();
      std::mt19937 random(changes);
      disk.settle(random);
    }
    check_sample(machine);
    REQUIRE(query(machine.file(), "PRAGMA integrity_check") == Lines{"ok"});
    REQUIRE(query(machine.file(), "PRAGMA user_version") == Lines{"2"});
  }
}

TEST_CASE("a disk that fills at each step of the upgrade loses nothing") {
  bool finished = false;
  for (int writes = 0; !finished; writes += stride) {
    CAPTURE(writes);
    Machine machine;
    fs::copy(FORMAT_1_FILE, machine.file());
    std::atomic<int> left = writes;
    {
      const FaultyDisk disk([&](const snapshot::FileChange& change) {
        const bool is_write = change.kind == snapshot::FileChange::Kind::write;
        return is_write && --left < 0 ? SQLITE_FULL : SQLITE_OK;
      });
      check_sample(machine);
    }
    finished = left >= 0;
    check_sample(machine);
    REQUIRE(query(machine.file(), "PRAGMA user_version") == Lines{"2"});
  }
}

TEST_CASE("a file of format 1 that has lost its first page opens whole") {
  Machine machine;
  write_file(machine.file(), read_file(FORMAT_1_FILE).replace(0, 4096, 4096, 'x'));
  CHECK(Run(machine).report.devices == 7);
}

TEST_CASE("the readings view gives each value its SQL type and its date") {
  Machine machine;
  fs::copy(FORMAT_1_FILE, machine.file());
  CHECK(query(machine.file(),
              "SELECT field, typeof(value), value FROM readings WHERE device = 'g/values' AND "
              "field IN ('yes', 'least', 'float', 'digits', 'array') ORDER BY field") ==
        Lines{R"(array|text|[1.50,"x",{"k":null}])", "digits|text|007", "float|real|21.5",
              "least|integer|-9223372036854775808", "yes|integer|1"});
  CHECK(query(machine.file(), "SELECT * FROM readings WHERE device != 'g/values' ORDER BY value") ==
        Lines{"g/times|early|1|1772359200000", "g/times|late|2|1772359210000",
              "g/times|ageless|3|NULL", "g/retained|n|4|NULL", "g/off|n|5|1772359210000",
              "g/dated|n|6|1772355600000", "g/unsynchronised|n|7|20000"});
}

}  // namespace edgestate::test
