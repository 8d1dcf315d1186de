#include <atomic>

#include "rig.hpp"

namespace edgestate::test {
namespace {

Lines list_records(const Records& records) {
  Lines lines;
  records.for_each([&](std::string_view key, std::string_view value) {
    lines.push_back(std::string(key) + "=" + std::string(value));
  });
  return lines;
}

}  // namespace

TEST_CASE("a save writes its own kind and the included devices, and a snapshot the rest") {
  Machine machine;
  bool ends_with_snapshot = false;
  SUBCASE("killed") {}
  SUBCASE("stopped") {
    ends_with_snapshot = true;
  }
  {
    Run run(machine);
    run.records("a").put("kept", "1");
    run.records("a").put("erased", "2");
    run.send("g/removed", {number("n", 1)});
    run.save();
    run.records("a").put("kept", "3");
    run.records("a").erase("erased");
    run.records("b").put("kept", "4");
    run.send("g/included", {number("n", 1)});
    run.send("g/other", {number("n", 1)});
    run.remove("g/removed");
    run.snapshots.persistence().include_device("g/included");
    run.snapshots.persistence().include_device("g/removed");
    REQUIRE(run.save_records("a"));
    if (ends_with_snapshot) {
      run.save();
    }
  }
  Run run(machine);
  CHECK(list_records(run.records("a")) == Lines{"kept=3"});
  CHECK(list_records(run.records("b")) == (ends_with_snapshot ? Lines{"kept=4"} : Lines{}));
  CHECK(run.has("g/included"));
  CHECK(!run.has("g/removed"));
  CHECK(run.has("g/other") == ends_with_snapshot);
}

TEST_CASE("a device that came back and was saved alone is not removed by the next snapshot") {
  Machine machine;
  {
    Run run(machine);
    run.send("g/a", {number("old", 1)});
    run.save();
    run.remove("g/a");
    run.send("g/a", {number("new", 2)});
    run.snapshots.persistence().include_device("g/a");
    REQUIRE(run.save_records("a"));
    run.save();
  }
  CHECK(Run(machine).readings("g/a").at(0).starts_with("new=2"));
}

TEST_CASE("one saved change writes at most 128 KiB, whatever else has changed") {
  Machine machine;
  Run run(machine);
  run.wait();
  for (int device = 0; device < 10'000; ++device) {
    run.send(id_of(device), {number("n", device)});
    run.records("other").put(id_of(device), "1");
    run.streams().put(Stream::buckets, entry_at(0, id_of(device)));
  }
  // Enough for the WAL to be folded in on the way.
  for (int change = 0; change < 300; ++change) {
    const std::uint64_t before = run.snapshots.status().bytes_written;
    run.records("a").put("key", std::to_string(change));
    run.snapshots.persistence().include_device(id_of(change));
    REQUIRE(run.save_records("a"));
    REQUIRE(run.snapshots.status().bytes_written - before <= 128 << 10);
  }
  CHECK(run.store.stats().dirty == 9700);
  CHECK(fs::file_size(machine.file("-wal")) <= 2 << 20);
}

TEST_CASE("what a full disk refused is written when it has room again") {
  Machine machine;
  std::atomic<bool> full = false;
  const FaultyDisk disk([&](const auto& /*change*/) { return full ? SQLITE_FULL : SQLITE_OK; });
  {
    Run run(machine);
    run.records("a").put("erased", "1");
    run.save();
    full = true;
    run.records("a").erase("erased");
    run.records("a").put("kept", "2");
    run.send("g/a", {number("n", 1)});
    run.snapshots.persistence().include_device("g/a");
    CHECK(!run.save_records("a"));
    CHECK(run.snapshots.status().failure.value().disk_full);
    full = false;
    run.wait(5s);
    run.step_until([&] { return !run.snapshots.status().failure; });
  }
  Run run(machine);
  CHECK(list_records(run.records("a")) == Lines{"kept=2"});
  CHECK(run.has("g/a"));
}

TEST_CASE("damage costs one record, and the loss of the file during a run none") {
  Machine machine;
  {
    Run run(machine);
    run.records("a").put("first", "11111");
    run.records("a").put("second", "22222");
    run.save();
    fs::remove(machine.file());
    run.records("b").put("third", "3");
    REQUIRE(run.save_records("b"));
  }
  std::string file = read_file(machine.file());
  file.at(file.find("first11111") + 6) = '9';
  write_file(machine.file(), file);
  CHECK(Run(machine).report.salvaged);
  Run run(machine);
  CHECK(run.warnings() == "");
  CHECK(list_records(run.records("a")) == Lines{"second=22222"});
  CHECK(list_records(run.records("b")) == Lines{"third=3"});
}

TEST_CASE("what the file would refuse is refused at once") {
  Machine machine;
  Run run(machine);
  CHECK_THROWS_AS(run.records("a").put("", "1"), std::invalid_argument);
  CHECK_THROWS_AS(run.records("a").put("key", ""), std::invalid_argument);
  CHECK_THROWS_AS(run.streams().put(Stream::outages, entry_at(0, "")), std::invalid_argument);
}

TEST_CASE("the file says when the last run was last active") {
  Machine machine;
  {
    Run run(machine);
    CHECK(!run.report.last_run);
    run.wait(1h);
    run.send("g/a", {number("n", 1)});
    run.save();
  }
  machine.reboot(1h);
  const LastRun last = Run(machine).report.last_run.value();
  CHECK(last.clock.boot_id == "boot");
  CHECK(last.clock.to_wall(last.active_at) == Machine::first_date + 1h);
}

}  // namespace edgestate::test
