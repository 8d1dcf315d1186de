// format-1.db and format-2.db are files as releases wrote them. Every later release must open them
// whole, so they are never made again: a new format gets a file of its own.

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

/// Adds what format 2 can hold besides, in a third boot.
void write_sample_2(Machine& machine) {
  write_sample(machine);
  machine.reboot(10s);
  machine.synchronise();
  Run run(machine);
  const auto observe = [&](const Observation& observation) {
    REQUIRE(run.store.observe(observation, machine.now).outcome == Outcome::applied);
  };
  const Fields fields{{.name = "n", .value = std::int64_t{8}, .default_ttl = Ttl(2h)},
                      number("failed", 9),
                      number("unavailable", 10)};
  const std::vector<FieldMark> marks{{"failed", FieldMark::Kind::failed},
                                     {"unavailable", FieldMark::Kind::unavailable}};
  const Traits traits{.ttl = Ttl::learned(1h), .listed = true, .may_be_quiet = true};
  observe({.device = "h/traits", .replayed = true, .fields = fields});
  for (int report = 0; report < 3; ++report) {
    run.wait(5s);
    observe({.device = "h/traits", .fields = fields, .marks = marks, .traits = traits});
  }
  observe({.device = "h/listed", .evidence = Evidence::listing, .traits = Traits{.pinged = true}});

  run.records("registry").put("g/values", R"({"name":"Values","ttl":"1h","mute":"forever"})");
  run.records("leases").put("last", "7");
  run.records("leases").put(
      "7", R"({"fence":7,"id_hash":"00","owner":"pump","devices":["g/a","g/b"],"holds":1,)"
           R"("deadline":{"boot":"boot","at":1030000,"date":null,"ttl":30000}})");
  run.streams().put(Stream::outages, entry_at(1, "gateway", R"({"kind":"gateway"})"));
  run.streams().put(Stream::outages,
                    {{minute(2), "g/off"},
                     std::nullopt,
                     R"({"kind":"device","status":"offline","reason":"announced","group":"g"})"});
  run.streams().put(Stream::buckets, entry_at(3, "g/times", R"({"early":[1,1.5,2],"late":2})"));
  run.save();
}

void check_sample(Machine& machine, std::uint64_t devices = 7) {
  machine.clock.boot_id = "a later boot";
  machine.set_date(Machine::first_date + 100s, true);
  const Run run(machine);
  CHECK(!mentions(run.warnings(), "corrupt"));
  CHECK(run.report.devices == devices);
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

TEST_CASE("a file of format 2 opens whole") {
  Machine machine;
  fs::copy(FORMAT_2_FILE, machine.file());
  check_sample(machine, 9);
  Run run(machine);
  CHECK(run.readings("h/traits") ==
        Lines{"n=8 fresh 15s", "failed=9 stale 15s", "unavailable=10 stale 15s"});
  CHECK((run.view("h/traits").facts().traits ==
         Traits{.ttl = Ttl::learned(1h), .listed = true, .may_be_quiet = true}));
  CHECK(run.view("h/traits").facts().rhythm != DeviceFacts{}.rhythm);
  CHECK(run.view("h/listed").facts().traits.pinged);
  CHECK(run.records("leases").find("last") == "7");
  CHECK(run.records("registry").size() == 1);
  CHECK(run.read(Stream::outages).size() == 2);
  CHECK((run.read(Stream::buckets) ==
         Entries{entry_at(3, "g/times", R"({"early":[1,1.5,2],"late":2})")}));
}

TEST_CASE("this build writes format 2, row for row") {
  Machine machine;
  write_sample_2(machine);
  const fs::path sample = machine.folder / "sample.db";
  fs::copy(FORMAT_2_FILE, sample);
  for (const std::string table :
       {"pragma_application_id", "pragma_page_size", "pragma_user_version", "sqlite_schema",
        "boots", "field_sets", "log", "records", "outage_log", "bucket_log", "stream_size"}) {
    CAPTURE(table);
    CHECK(query(machine.file(), "SELECT * FROM " + table) ==
          query(sample, "SELECT * FROM " + table));
  }
}

// Only while the format is unreleased: test_snapshot --no-skip -tc="make format-2.db"
TEST_CASE("make format-2.db" * doctest::skip()) {
  Machine machine;
  write_sample_2(machine);
  CHECK(fs::copy_file(machine.file(), FORMAT_2_FILE, fs::copy_options::overwrite_existing));
}

TEST_CASE("the views of format 2 take records and streams apart") {
  Machine machine;
  fs::copy(FORMAT_2_FILE, machine.file());
  CHECK(query(machine.file(), "SELECT * FROM registry") == Lines{"g/values|Values|NULL|1h|1|0|0"});
  CHECK(query(machine.file(), "SELECT * FROM leases") == Lines{"7|pump|g/a", "7|pump|g/b"});
  CHECK(query(machine.file(), "SELECT * FROM outages") ==
        Lines{"gateway|NULL|NULL|NULL|60000|120000", "device|g/off|offline|announced|120000|NULL"});
  CHECK(query(machine.file(), "SELECT * FROM history") ==
        Lines{"g/times|early|180000|240000|1|1.5|2", "g/times|late|180000|240000|2|2|2"});
  CHECK(query(machine.file(), "SELECT count(*) FROM readings") == Lines{"20"});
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
  fs::copy(FORMAT_1_FILE, machine.file());
  SUBCASE("as it is") {}
  SUBCASE("upgraded") {
    check_sample(machine);
  }
  write_file(machine.file(), read_file(machine.file()).replace(0, 4096, 4096, 'x'));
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
