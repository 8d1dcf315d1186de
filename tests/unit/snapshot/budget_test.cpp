#include <numeric>
#include <span>

#include "rig.hpp"
#include "storage/snapshot/write_budget.hpp"

namespace edgestate::test {
namespace {

/// Sends ten readings like a real sensor's, and returns the size of their JSON.
std::size_t send_ten_fields(Run& run, int device, int turn) {
  const int n = device * 7 + turn * 13;
  const Fields fields{{"temperature", (1500 + n % 1500) / 100.0},
                      {"humidity", (300 + n % 600) / 10.0},
                      {"pressure", (9800 + n % 500) / 10.0},
                      number("battery", n % 101),
                      number("voltage", 2700 + n % 500),
                      number("linkquality", n % 256),
                      {"power", n % 20'000 / 10.0},
                      {"energy", n % 1'000'000 / 100.0},
                      {"state", n % 2 == 1 ? "ON"sv : "OFF"sv},
                      {"occupancy", n % 3 == 0}};
  run.send(id_of(device), fields);
  std::string values;
  std::size_t punctuation_and_names = 1;
  for (const FieldChange& field : fields) {
    append_json(values, *field.value);
    punctuation_and_names += 4 + field.name.size();
  }
  return punctuation_and_names + values.size();
}

constexpr std::size_t filler_bytes = 4000;

/// Gives each device a long text of this turn's own, and saves them.
void send_fillers(Run& run, int first, int count, int turn) {
  run.machine.pass(1s);
  const std::string filler(filler_bytes, static_cast<char>('a' + turn));
  for (int device = first; device < first + count; ++device) {
    run.send(id_of(device), {{"filler", filler}});
  }
  REQUIRE(run.request());
}

void leave_compactions_in_wal(Run& run) {
  for (int turn = 0; turn < 4; ++turn) {
    send_fillers(run, 0, 300, turn);
  }
  REQUIRE(fs::file_size(run.machine.file("-wal")) > 3 << 20);
}

std::uint64_t bytes_in_use(const Machine& machine) {
  const Lines bytes = query(machine.file(),
                            "SELECT (page_count - freelist_count) * page_size FROM "
                            "pragma_page_count, pragma_freelist_count, pragma_page_size");
  return std::stoull(bytes.at(0));
}

}  // namespace

// As many changes a snapshot as 1% of 100,000 devices. The benchmark has that whole fleet.
TEST_CASE("at most 4 times the changed JSON is written, and the file stays small" *
          doctest::skip(slow_build)) {
  constexpr int devices = 20'000;
  constexpr int changed = 1000;
  Machine machine;
  Run run(machine);
  std::uint64_t live_json = 0;
  for (int device = 0; device < devices; ++device) {
    live_json += send_ten_fields(run, device, 0);
  }
  run.save();

  const std::uint64_t before = run.snapshots.status().bytes_written;
  std::uint64_t changed_json = 0;
  int compactions = 0;
  for (int turn = 1; compactions < 2; ++turn) {
    REQUIRE(turn < 200);
    machine.pass(1s);
    for (int i = 0; i < changed; ++i) {
      changed_json += send_ten_fields(run, (turn * changed + i) * 97 % devices, turn);
    }
    REQUIRE(run.request());
    REQUIRE(machine.bytes_on_disk() <= 3 * live_json + (8 << 20));
    const Lines rows = query(machine.file(), "SELECT count(*) FROM log");
    compactions += rows == Lines{std::to_string(devices)} ? 1 : 0;
  }
  CHECK(run.snapshots.status().bytes_written - before <= 4 * changed_json);
}

TEST_CASE("a compaction is charged for its rows twice, like any other snapshot" *
          doctest::skip(slow_build)) {
  constexpr int devices = 20'000;
  Machine machine;
  Run run(machine);
  std::vector<std::uint64_t> charges;
  for (int turn = 0; turn < 7; ++turn) {
    machine.pass(1s);
    // Few enough that most snapshots append, and each has its own checkpoint.
    for (int device = 0; device < (turn == 0 ? devices : devices * 3 / 4); ++device) {
      send_ten_fields(run, device, turn);
    }
    const std::uint64_t before = run.snapshots.status().bytes_written;
    REQUIRE(run.request());
    charges.push_back(run.snapshots.status().bytes_written - before);
  }
  REQUIRE(query(machine.file(), "SELECT min(number) > 1 FROM log") == Lines{"1"});
  const auto [least, most] = std::ranges::minmax(charges);
  CHECK(most <= least * 3 / 2);
}

TEST_CASE("a busy fleet's snapshots share checkpoints, evenly spaced and within the limits" *
          doctest::skip(slow_build)) {
  constexpr int devices = 10'000;
  constexpr int warm_up = 12;
  constexpr int measured = 28;
  Machine machine;
  machine.options.max_write_per_day = 100 << 20;
  Run run(machine);
  std::uint64_t json = 0;
  std::uint64_t written_before = 0;
  std::vector<Duration> intervals;
  for (int turn = 0; turn < warm_up + measured; ++turn) {
    if (turn == warm_up) {
      written_before = run.snapshots.status().bytes_written;
      intervals.clear();
    }
    machine.pass(intervals.emplace_back(run.snapshots.status().interval));
    json = 0;
    for (int device = 0; device < devices; ++device) {
      json += send_ten_fields(run, device, turn);
    }
    run.step_until([&] { return run.snapshots.status().last == machine.now; });
    REQUIRE(machine.bytes_on_disk() <= 3 * json + (8 << 20));
  }

  // With a checkpoint for each snapshot, the rows would be written twice.
  const std::uint64_t written = run.snapshots.status().bytes_written - written_before;
  CHECK(written / measured < bytes_in_use(machine) * 13 / 10);
  const auto [shortest, longest] = std::ranges::minmax(intervals);
  CHECK(longest < shortest * 5 / 4);
  const Duration spent = std::reduce(intervals.begin(), intervals.end());
  CHECK(written <= machine.options.max_write_per_day * spent / 24h);
}

TEST_CASE("a kill loses no snapshot that waits in the WAL for a shared checkpoint") {
  Machine machine;
  Run run(machine);
  leave_compactions_in_wal(run);
  run.records("note").put("key", "1");
  REQUIRE(run.save_records("note"));

  Machine other;
  fs::copy(machine.folder, other.folder);
  other.now = machine.now;
  Run restored(other);
  CHECK(restored.records("note").find("key") == "1");
  for (int device = 0; device < 300; ++device) {
    REQUIRE(restored.readings(id_of(device)) == run.readings(id_of(device)));
  }
}

TEST_CASE("no save has to write a busy fleet's checkpoint, however many there are") {
  Machine machine;
  Run run(machine);
  leave_compactions_in_wal(run);
  const auto written = [&run] {
    return run.snapshots.status().bytes_written;
  };
  for (int save = 0; fs::file_size(machine.file("-wal")) > 2 << 20; ++save) {
    REQUIRE(save < 2000);
    // With no time passing, only the checkpoint can be under way.
    run.step_until([&] { return run.snapshots.next_due() > machine.now; });
    const std::uint64_t before = written();
    run.records("note").put("key", std::to_string(save) + std::string(10'000, ' '));
    REQUIRE(run.save_records("note"));
    REQUIRE(written() - before <= 128 << 10);
  }
}

TEST_CASE("the file shrinks with the fleet, also when the log needs no compaction") {
  Machine machine;
  Run run(machine);
  constexpr int devices = 600;
  send_fillers(run, 0, devices, 0);
  // The file is at its largest after the second compaction.
  for (int turn = 1, compactions = 0; compactions < 2; ++turn) {
    REQUIRE(turn < 25);
    send_fillers(run, 0, devices / 4, turn);
    const Lines rows = query(machine.file(), "SELECT count(*) FROM log");
    compactions += rows == Lines{std::to_string(devices)} ? 1 : 0;
  }
  const std::uint64_t in_use = bytes_in_use(machine);
  REQUIRE(fs::file_size(machine.file()) > in_use + (4 << 20));

  for (int device = 1; device < devices; ++device) {
    run.remove(id_of(device));
  }
  run.save();
  CHECK(query(machine.file(), "SELECT count(*) FROM log") ==
        Lines{std::to_string(2 * devices - 1)});
  CHECK(query(machine.file(), "PRAGMA freelist_count") == Lines{"0"});
}

TEST_CASE("many small devices that change do not have a few large ones written again") {
  Machine machine;
  Run run(machine);
  send_fillers(run, 5000, 300, 0);
  std::uint64_t written = 0;
  for (int turn = 0; turn < 3; ++turn) {
    machine.pass(1s);
    for (int device = 0; device < 2000; ++device) {
      run.send(id_of(device), {number("n", turn)});
    }
    const std::uint64_t before = run.snapshots.status().bytes_written;
    REQUIRE(run.request());
    written = run.snapshots.status().bytes_written - before;
  }
  CHECK(written < 300 * filler_bytes / 2);
}

TEST_CASE("a compaction's cost is spread evenly over the snapshots until the next") {
  constexpr std::uint64_t append = 1 << 20;
  constexpr int appends_between = 20;
  snapshot::WriteBudget budget(100 << 20);
  BootTime now{1h};
  std::vector<Duration> waits;
  for (int turn = 1; turn <= 5 * appends_between; ++turn) {
    const std::uint64_t compaction = turn % appends_between == 0 ? 10 * append : 0;
    now += waits.emplace_back(budget.spend(append + compaction, compaction, now));
  }
  const auto last_cycle = std::span(waits).last(appends_between);
  const Duration mean = std::reduce(last_cycle.begin(), last_cycle.end()) / appends_between;
  CHECK(std::ranges::max(last_cycle) < mean * 11 / 10);
  CHECK(mean >= Duration{24h} * 3 / 2 / 100);
}

TEST_CASE("the file shrinks when the fleet does") {
  Machine machine;
  Run run(machine);
  const std::string filler(60'000, 'x');
  for (int device = 0; device < 200; ++device) {
    run.send(id_of(device), {{"filler", filler}});
  }
  run.save();
  REQUIRE(machine.bytes_on_disk() > 11 << 20);
  for (int device = 1; device < 200; ++device) {
    run.remove(id_of(device));
  }
  machine.pass(1s);
  REQUIRE(run.request());
  CHECK(machine.bytes_on_disk() < 1 << 20);
}

TEST_CASE("with nothing changed, nothing is written, and a restart writes nothing") {
  Machine machine;
  {
    Run run(machine);
    send_ten_fields(run, 0, 0);
    // Turning silent is saved, but growing older is no change to the file.
    run.wait(1h);
    run.save();
    const std::uint64_t before = run.snapshots.status().bytes_written;
    run.wait(1h);
    run.save();
    CHECK(run.snapshots.status().bytes_written == before);
  }
  Run run(machine);
  run.wait(1h);
  run.save();
  CHECK(run.snapshots.status().bytes_written == 0);
}

TEST_CASE("with everything changing all the time, max_write_per_day holds" *
          doctest::skip(slow_build)) {
  constexpr int devices = 20;
  constexpr std::uint64_t budget = 20 << 20;
  Machine machine;
  machine.options.max_write_per_day = budget;
  Run run(machine);
  const std::string filler(5000, 'x');
  std::uint64_t at_start_of_day = run.snapshots.status().bytes_written;
  for (int day = 0; day < 2; ++day) {
    for (int minute = 0; minute < 24 * 60; ++minute) {
      for (int device = 0; device < devices; ++device) {
        run.send(id_of(device), {number("n", minute), {"filler", filler}});
      }
      run.wait(1min);
      if (run.store.stats().dirty < devices) {
        run.step_until([&] { return run.snapshots.status().last == machine.now; });
      }
    }
    const SnapshotStatus status = run.snapshots.status();
    CHECK(status.bytes_written - at_start_of_day <= budget);
    CHECK(status.bytes_written - at_start_of_day > budget * 3 / 4);
    CHECK(status.interval > 5min);
    at_start_of_day = status.bytes_written;
  }
}

TEST_CASE("an interval of over twice the configured one is warned of, until it is back") {
  Machine machine;
  machine.options.interval = 10min;
  machine.options.max_write_per_day = 48 << 20;
  Run run(machine);
  const std::string filler(50'000, 'x');
  int devices = 0;
  const auto save_more = [&](int count) {
    for (const int end = devices + count; devices < end; ++devices) {
      run.send(id_of(devices), {{"filler", filler}});
    }
    REQUIRE(run.request());
    return run.snapshots.status();
  };

  SnapshotStatus status = save_more(1);
  for (int count = 1; status.interval <= 20min; ++count) {
    CHECK(!status.warning);
    status = save_more(count);
  }
  const auto minutes = std::chrono::round<std::chrono::minutes>(status.interval).count();
  CHECK(mentions(status.warning.value(), "about " + std::to_string(minutes) + " min apart"));

  run.wait(status.interval);
  CHECK(run.snapshots.status().interval == 10min);
  CHECK(!run.snapshots.status().warning);
}

}  // namespace edgestate::test
