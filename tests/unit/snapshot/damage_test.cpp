#include <random>

#include "rig.hpp"

namespace edgestate::test {
namespace {

constexpr int fleet = 2000;
constexpr std::size_t page = 2048;
/// The schema and the tables' roots come first.
constexpr std::size_t roots = 14;

/// Leaves a file of about 100 pages, with no WAL, and returns its bytes.
std::string save_fleet(Machine& machine) {
  {
    Run run(machine);
    for (int device = 0; device < fleet; ++device) {
      run.send(id_of(device), {number("n", device), {"text", "sixty bytes of text, or so"sv}});
    }
    run.save();
  }
  return read_file(machine.file());
}

/// Starts on a damaged file, checks what holds for any damage, and returns the devices salvaged.
std::uint64_t salvage(Machine& machine, const std::string& damaged) {
  write_file(machine.file(), damaged);
  std::uint64_t devices = 0;
  {
    const Run run(machine);
    devices = run.report.devices;
    CHECK(mentions(run.warnings(), "salvaged " + std::to_string(devices) + " device"));
    CHECK(mentions(run.warnings(), machine.file(".corrupt-1").string()));
    CHECK(!run.snapshots.status().failure);
    run.store.scan("", machine.now, Scope::stored, [&](const DeviceView& device) {
      const int number = std::stoi(std::string(device.id().substr(2)));
      REQUIRE(run.readings(device.id()).front().starts_with("n=" + std::to_string(number) + " "));
      return true;
    });
  }
  CHECK((read_file(machine.file(".corrupt-1")) == damaged));
  fs::remove(machine.file(".corrupt-1"));
  const Run next(machine);
  CHECK(next.report.devices == devices);
  CHECK(!mentions(next.warnings(), "corrupt"));
  return devices;
}

/// The message with which a start is refused, having changed nothing.
std::string refusal(Machine& machine) {
  const std::string before = read_file(machine.file());
  const auto files_before = std::distance(fs::directory_iterator(machine.folder), {});
  try {
    const Run run(machine);
  } catch (const SnapshotError& error) {
    CHECK((read_file(machine.file()) == before));
    CHECK(std::distance(fs::directory_iterator(machine.folder), {}) == files_before);
    return error.what();
  }
  return "not refused";
}

}  // namespace

TEST_CASE("a corrupt file is set aside, and what is intact is salvaged") {
  Machine machine;
  std::string file = save_fleet(machine);
  SUBCASE("one changed byte costs one device") {
    file.at(file.find("[1234,") + 1) = '9';
    CHECK(salvage(machine, file) == fleet - 1);
  }
  SUBCASE("a lost page costs its rows") {
    file.replace(20 * page, page, page, '\xAA');
    const std::uint64_t devices = salvage(machine, file);
    CHECK((devices > fleet - 100 && devices < fleet));
  }
  SUBCASE("a lost header costs nothing") {
    CHECK(salvage(machine, file.replace(0, 100, 100, '\0')) == fleet);
  }
  SUBCASE("a lost schema costs nothing") {
    CHECK(salvage(machine, file.replace(100, page - 100, page - 100, '\xAA')) == fleet);
  }
  SUBCASE("a file cut short keeps its start") {
    const std::size_t middle_of_log = (roots * page + file.size()) / 2;
    CHECK(salvage(machine, file.substr(0, middle_of_log + 100)) > fleet / 3);
  }
  SUBCASE("garbage gives an empty start") {
    CHECK(salvage(machine, std::string(10'000, 'x')) == 0);
    CHECK(salvage(machine, "x") == 0);
  }
}

TEST_CASE("random damage never gives a wrong value, or a silent loss") {
  Machine machine;
  const std::string intact = save_fleet(machine);
  for (unsigned seed = 0; seed < 16; seed += stride) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    std::string file = intact;
    // The starts of pages steer SQLite.
    const std::size_t start = random() % (seed % 2 == 0 ? roots : file.size() / page) * page;
    for (int i = 0; i < 6; ++i) {
      file.at(start + (start == 0 ? 100 : 0) + random() % 64) = static_cast<char>(random());
    }
    Machine other;
    write_file(other.file(), file);
    if (const Run run(other); !mentions(run.warnings(), "corrupt")) {
      CHECK(run.report.devices == fleet);
      continue;
    }
    salvage(machine, file);
  }
}

TEST_CASE("a file that was set aside before is not overwritten") {
  Machine machine;
  for (const char* garbage : {"first garbage", "second garbage"}) {
    write_file(machine.file(), garbage);
    const Run run(machine);
  }
  CHECK(read_file(machine.file(".corrupt-1")) == "first garbage");
  CHECK(read_file(machine.file(".corrupt-2")) == "second garbage");
}

TEST_CASE("a file that is damaged or deleted during a run is written anew from memory") {
  Machine machine;
  save_fleet(machine);
  {
    Run run(machine);
    SUBCASE("damaged") {
      query(machine.file(), "DROP TABLE log");
      run.save();
      CHECK(mentions(run.snapshots.status().warning.value(), "corrupt-1"));
    }
    SUBCASE("deleted") {
      fs::remove(machine.file());
    }
    run.remove(id_of(0));
    run.save();
  }
  const Run run(machine);
  CHECK(run.report.devices == fleet - 1);
  CHECK(run.warnings() == "");
}

TEST_CASE("what another program takes from the file or its WAL during a run is written again") {
  Machine machine;
  save_fleet(machine);
  Run run(machine);
  run.send("g/first", {number("n", 1)});
  run.save();
  SUBCASE("the WAL is deleted") {
    fs::remove(machine.file("-wal"));
  }
  SUBCASE("the WAL is emptied") {
    fs::resize_file(machine.file("-wal"), 0);
  }
  SUBCASE("the file is emptied") {
    fs::resize_file(machine.file(), 0);
  }
  SUBCASE("rows are deleted") {
    query(machine.file(), "DELETE FROM log WHERE device = 'g/first'");
  }
  run.send("g/second", {number("n", 2)});
  run.save();

  // What a kill would leave.
  Machine other;
  write_file(other.file(), read_file(machine.file()));
  write_file(other.file("-wal"), read_file(machine.file("-wal")));
  const Run next(other);
  CHECK(next.report.devices == fleet + 2);
  CHECK(next.warnings() == "");
}

TEST_CASE("a file that is not this gateway's to use is refused untouched") {
  Machine machine;
  SUBCASE("another program's") {
    query(machine.file(), "PRAGMA journal_mode = WAL; CREATE TABLE accounts(name)");
    CHECK(mentions(refusal(machine), "another program's"));
  }
  SUBCASE("of a newer format") {
    save_fleet(machine);
    query(machine.file(), "PRAGMA user_version = 3");
    CHECK(mentions(refusal(machine), "newer snapshot format 3"));
  }
  SUBCASE("in use") {
    Run first(machine);
    CHECK(mentions(refusal(machine), "in use by another edgestate"));
    first.send("g/a", {number("n", 1)});
    first.save();
  }
}

}  // namespace edgestate::test
