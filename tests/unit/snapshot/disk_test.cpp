#include <atomic>
#include <mutex>

#include "rig.hpp"

namespace edgestate::test {
namespace {

using Change = snapshot::FileChange;

void send_round(Run& run, int first, int count, std::int64_t value) {
  for (int device = first; device < first + count; ++device) {
    run.send(id_of(device), {number("n", value)});
  }
}

}  // namespace

TEST_CASE("snapshots say why they fail, and catch up by themselves when the disk is back") {
  struct Fault {
    Change::Kind kind;
    int error;
    std::string_view cause;
  };
  for (const Fault fault : {Fault{Change::Kind::write, SQLITE_FULL, "disk is full"},
                            Fault{Change::Kind::write, SQLITE_READONLY, "readonly"},
                            Fault{Change::Kind::write, SQLITE_IOERR_WRITE, "I/O error"},
                            Fault{Change::Kind::sync, SQLITE_IOERR_FSYNC, "I/O error"}}) {
    CAPTURE(fault.error);
    Machine machine;
    std::atomic<bool> broken = false;
    const FaultyDisk disk([&](const Change& change) {
      return broken && change.kind == fault.kind ? fault.error : SQLITE_OK;
    });
    {
      Run run(machine);
      send_round(run, 0, 3, 1);
      run.save();
      broken = true;
      send_round(run, 1, 3000, 2);
      run.remove(id_of(0));
      for (int attempt = 0; attempt < 3; ++attempt) {
        const SnapshotFailure failure = run.try_save().value();
        CHECK(mentions(failure.cause, fault.cause));
        CHECK(failure.disk_full == (fault.error == SQLITE_FULL));
      }
      CHECK(run.snapshots.status().failure);
      run.remove(id_of(1));

      broken = false;
      run.wait(5s);
      run.step_until([&] { return !run.snapshots.status().failure; });
    }
    const Run run(machine);
    CHECK(run.report.devices == 2999);
    CHECK(!run.has(id_of(0)));
    CHECK(run.readings(id_of(2)) == Lines{"n=2 fresh 5s"});
  }
}

TEST_CASE("a compaction that a full disk put off is made up soon after the disk is back") {
  Machine machine;
  std::atomic<bool> broken = false;
  const FaultyDisk disk([&](const Change& /*change*/) { return broken ? SQLITE_FULL : SQLITE_OK; });
  Run run(machine);
  const std::string text(50'000, 'x');
  // `save` never compacts, so this leaves the log far larger than its one live row.
  for (int round = 0; round < 100; ++round) {
    run.send("g/a", {{.name = "text", .value = std::string_view(text)}, number("n", round)});
    run.save();
  }
  const auto request_after = [&](Duration time) {
    machine.pass(time);
    run.send("g/a", {number("n", machine.now.time_since_epoch().count())});
    bool answered = false;
    run.snapshots.request([&](const auto& /*failure*/) { answered = true; });
    run.step_until([&] { return answered; });
  };
  broken = true;
  request_after(1s);
  CHECK(mentions(run.snapshots.status().warning.value_or(""), "compaction is put off"));

  broken = false;
  request_after(5s);
  request_after(5s);
  CHECK(!mentions(run.snapshots.status().warning.value_or(""), "compaction"));
  CHECK(query(machine.file(), "SELECT count(*) FROM log") == Lines{"1"});
}

TEST_CASE("devices removed while the disk fails stay away, however many they are") {
  Machine machine;
  std::atomic<bool> broken = false;
  const FaultyDisk disk([&](const Change& /*change*/) { return broken ? SQLITE_FULL : SQLITE_OK; });
  const StoreSettings settings{.max_memory = 4 << 20};
  const auto long_id = [](int device) {
    return id_of(device) + std::string(200, 'x');
  };
  {
    Run run(machine, settings);
    for (int device = 0; device < 2000; ++device) {
      run.send(long_id(device), {number("n", 1)});
    }
    run.save();
    broken = true;
    // More ids than are remembered.
    for (int device = 1; device < 2000; ++device) {
      run.remove(long_id(device));
    }
    CHECK(run.try_save());
    broken = false;
    run.save();
  }
  CHECK(Run(machine, settings).report.devices == 1);
}

TEST_CASE("a disk that hangs blocks nothing, takes a few slices only, and is reported") {
  Machine machine;
  std::mutex disk_is_busy;
  const FaultyDisk disk([&](const Change& /*change*/) {
    const std::lock_guard wait(disk_is_busy);
    return SQLITE_OK;
  });
  Run run(machine);
  send_round(run, 0, 30'000, 1);
  std::optional<SnapshotFailure> failure;
  {
    const std::lock_guard hang(disk_is_busy);
    run.snapshots.request([&](const auto& outcome) { failure = outcome; });
    run.step_until([&] {
      machine.pass(100ms);
      return failure.has_value();
    });
    CHECK(mentions(failure->cause, "has not answered"));
    CHECK(run.store.stats().dirty > 15'000);
  }
  run.step_until([&] { return !run.snapshots.status().failure; });
  run.save();
  CHECK(query(machine.file(), "SELECT count(*) FROM readings") == Lines{"30000"});
}

TEST_CASE("a long reader does not stop snapshots, and is reported until it ends") {
  Machine machine;
  Run run(machine);
  run.send("g/a", {number("n", 0)});
  run.save();
  snapshot::Database reader(machine.file(), SQLITE_OPEN_READONLY, nullptr);
  reader.execute("BEGIN; SELECT * FROM readings");

  const std::string filler(60'000, 'x');
  for (int turn = 1; turn <= 60; ++turn) {
    run.send("g/a", {number("n", turn), {"filler", filler}});
    run.save();
  }
  const char* const latest = "SELECT value FROM readings WHERE field = 'n'";
  CHECK(reader.integer(latest) == 0);
  CHECK(query(machine.file(), latest) == Lines{"60"});
  CHECK(mentions(run.snapshots.status().warning.value(), "a reader holds a transaction"));
  CHECK(fs::file_size(machine.file("-wal")) > 3 << 20);

  reader.execute("COMMIT");
  run.wait(2min);
  run.step_until([&] { return !run.snapshots.status().warning; });
  CHECK(fs::file_size(machine.file("-wal")) <= 2 << 20);
}

}  // namespace edgestate::test
