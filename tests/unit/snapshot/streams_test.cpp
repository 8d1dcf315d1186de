#include <algorithm>
#include <atomic>
#include <random>

#include "rig.hpp"
#include "storage/snapshot/memory_persistence.hpp"

namespace edgestate::test {
namespace {

using EntryModel = std::map<StreamKey, StreamEntry>;

Entries expected_of(const EntryModel& model, const StreamQuery& wanted, std::size_t most) {
  Entries entries;
  for (const auto& [key, entry] : model) {
    const bool is_after =
        !wanted.after || (wanted.newest_first ? key < *wanted.after : key > *wanted.after);
    if (is_after && (wanted.subject.empty() || key.subject == wanted.subject) &&
        key.from >= wanted.first && key.from <= wanted.last &&
        (!entry.to || *entry.to >= wanted.ends_from) &&
        (!wanted.admits || wanted.admits(entry.body))) {
      entries.push_back(entry);
    }
  }
  if (wanted.newest_first) {
    std::ranges::reverse(entries);
  }
  entries.resize(std::min(entries.size(), most));
  return entries;
}

/// About 300 bytes for each of 20 devices and each minute.
void put_buckets(Run& run, int first, int minutes) {
  const std::string body = '"' + std::string(250, 'x') + '"';
  for (int at = first; at < first + minutes; ++at) {
    for (int device = 0; device < 20; ++device) {
      run.streams().put(Stream::buckets, entry_at(at, id_of(device), body));
    }
  }
}

void put_outages(Run& run, int first, int count, const std::string& subject) {
  const std::string body = R"({"kind":"device","status":"offline","reason":"announced"})";
  for (int at = first; at < first + count; ++at) {
    run.streams().put(Stream::outages, entry_at(at, subject, body));
  }
}

/// Refuses to let the file and its WAL grow past `room` together.
struct SmallDisk {
  explicit SmallDisk(const Machine& machine)
      : disk([this, &machine](const snapshot::FileChange& change) {
          if (change.kind != snapshot::FileChange::Kind::write) {
            return SQLITE_OK;
          }
          const std::uint64_t end = change.offset + change.bytes.size();
          const std::uint64_t size = fs::file_size(change.path);
          return end > size && machine.bytes_on_disk() + end - size > room ? SQLITE_FULL
                                                                           : SQLITE_OK;
        }) {}

  std::atomic<std::uint64_t> room = UINT64_MAX;
  FaultyDisk disk;
};

}  // namespace

TEST_CASE("reads agree with a plain map, in memory, in the file and in both") {
  for (const Stream stream : {Stream::buckets, Stream::outages}) {
    Machine machine;
    std::optional<Run> run(std::in_place, machine);
    MemoryPersistence memory;
    EntryModel model;
    std::mt19937 random(7);
    const auto below = [&](int limit) {
      return static_cast<int>(random() % limit);
    };
    for (int step = 0; step < 1500 / static_cast<int>(stride); ++step) {
      CAPTURE(step);
      StreamEntry entry = entry_at(below(30) - 10, id_of(below(5)), std::to_string(step));
      entry.to = below(4) == 0 ? std::nullopt : std::optional(entry.key.from + below(9) * 1min);
      if (below(4) == 0) {
        model.erase(entry.key);
        run->streams().erase(stream, entry.key);
        memory.streams().erase(stream, entry.key);
      } else {
        model[entry.key] = entry;
        run->streams().put(stream, entry);
        memory.streams().put(stream, entry);
      }
      if (below(20) == 0) {
        run->save();
        if (below(4) == 0) {
          run.emplace(machine);
        }
      }

      StreamQuery wanted{.stream = stream, .newest_first = below(2) == 0};
      wanted.subject = below(2) == 0 ? id_of(below(5)) : "";
      wanted.first = below(2) == 0 ? minute(below(20) - 10) : wanted.first;
      wanted.last = below(2) == 0 ? minute(below(20)) : wanted.last;
      wanted.ends_from = below(3) == 0 ? minute(below(20)) : wanted.ends_from;
      if (below(3) == 0) {
        wanted.after = {minute(below(30) - 10), id_of(below(5))};
      }
      if (below(3) == 0) {
        wanted.admits = [](std::string_view body) {
          return body.back() < '5';
        };
      }
      const std::size_t most = 1 + below(100);
      const Entries expected = expected_of(model, wanted, most);
      REQUIRE((read_all(run->streams(), wanted, most) == expected));
      REQUIRE((read_all(memory.streams(), wanted, most) == expected));
    }
  }
}

TEST_CASE("a search by body finds all its entries in order, be they rare or common") {
  Machine machine;
  Run run(machine);
  EntryModel model;
  // In two rounds, so that the table's order is not that of the keys.
  for (const int first : {1, 0}) {
    for (int at = first; at < 2200; at += 2) {
      const StreamEntry entry = entry_at(at, "g/a", at % 101 == 0 ? "1" : "0");
      model[entry.key] = entry;
      run.streams().put(Stream::outages, entry);
    }
    run.save();
  }
  for (const auto& [text, count] : {std::pair{"0", 2178U}, {"1", 22U}, {"2", 0U}}) {
    const std::string_view sought = text;
    const auto admits = [sought](std::string_view body) {
      return body == sought;
    };
    const StreamQuery wanted{.newest_first = true, .admits = admits};
    const Entries found = read_all(run.streams(), wanted);
    CHECK(found.size() == count);
    CHECK((found == expected_of(model, wanted, SIZE_MAX)));
  }
}

TEST_CASE("reads are answered later, and those past a limit with a refusal") {
  Machine machine;
  Run run(machine);
  run.streams().put(Stream::outages, entry_at(0, "g/a"));
  std::vector<std::shared_ptr<EntryList>> lists;
  for (int i = 0; i < 65; ++i) {
    run.streams().read({}, lists.emplace_back(std::make_shared<EntryList>()));
    REQUIRE(!lists.back()->delivered);
  }
  run.step_until([&] { return std::ranges::all_of(lists, &EntryList::delivered); });
  CHECK(lists.at(63)->entries.size() == 1);
  CHECK(mentions(lists.at(64)->failure.value(), "too many reads"));
}

TEST_CASE("what has ended expires, and what lasts does not") {
  Machine machine;
  Run run(machine);
  run.streams().put(Stream::outages, {{minute(0), "g/dead"}, std::nullopt, "{}"});
  put_outages(run, 0, 100, "g/a");
  put_buckets(run, 0, 100);
  run.save();
  run.streams().drop_before(minute(91));
  CHECK(run.read(Stream::outages).size() == 11);
  run.wait(1min);
  run.step_until([&] { return run.snapshots.status().last == machine.now; });
  CHECK(query(machine.file(), "SELECT count(*) FROM outage_log") == Lines{"11"});
  CHECK(query(machine.file(), "SELECT count(*) FROM bucket_log") == Lines{"200"});
}

TEST_CASE("past the size limit the oldest buckets go, then the outages of a flapping device") {
  constexpr std::uint64_t limit = 256 << 10;
  Machine machine;
  Run run(machine);
  run.streams().set_max_bytes(limit);
  for (int device = 0; device < 50; ++device) {
    put_outages(run, 0, 5, id_of(device));
  }
  for (int at = 0; at < 200; at += 20) {
    put_buckets(run, at, 20);
    run.save();
    REQUIRE(run.streams().stats().disk_bytes <= limit);
  }
  const Entries buckets = run.read(Stream::buckets);
  CHECK(buckets.size() > 500);
  CHECK(buckets.front().key.from > minute(150));
  CHECK(buckets.back().key.from == minute(199));
  CHECK(run.read(Stream::outages).size() == 250);

  for (int at = 200; at < 8200; at += 500) {
    put_outages(run, at, 500, "g/flapping");
    run.save();
    REQUIRE(run.streams().stats().disk_bytes <= limit);
  }
  CHECK(run.read(Stream::buckets).empty());
  const Entries flaps = read_all(run.streams(), {.subject = "g/flapping"});
  CHECK(flaps.size() > 1000);
  CHECK(flaps.back().key.from == minute(8199));
  CHECK(run.read(Stream::outages).size() == flaps.size() + 250);
  // The count is of real pages: all but the empty tables and the schema.
  const std::string used =
      "SELECT page_count - freelist_count FROM pragma_page_count, "
      "pragma_freelist_count";
  CHECK(std::stoul(query(machine.file(), used).at(0)) <= limit / 2048 + 16);

  run.streams().set_max_bytes(0);
  put_outages(run, 9000, 1, "g/a");
  run.save();
  CHECK(run.read(Stream::outages).empty());
  CHECK(run.streams().stats().disk_bytes == 0);
}

TEST_CASE("on a full disk, history gives way to snapshots") {
  Machine machine;
  SmallDisk disk(machine);
  {
    Run run(machine);
    put_outages(run, 0, 10, "g/a");
    put_buckets(run, 0, 500);
    run.save();
    put_buckets(run, 500, 10);
    run.save();
    disk.room = machine.bytes_on_disk() + (200 << 10);

    // New history waits.
    put_buckets(run, 510, 100);
    run.send("g/a", {number("n", 1)});
    run.save();
    CHECK(query(machine.file(), "SELECT count(*) FROM bucket_log") == Lines{"10200"});
    CHECK(run.read(Stream::buckets).size() == 12'200);

    // Old history goes, but not all of it.
    const std::string filler(50'000, 'x');
    for (int device = 0; device < 16; ++device) {
      run.send(id_of(device), {{"filler", filler}});
    }
    run.save();
    CHECK(mentions(run.snapshots.status().warning.value(), "history was deleted"));
  }
  disk.room = UINT64_MAX;
  Run run(machine);
  CHECK(run.report.devices == 17);
  CHECK(run.read(Stream::outages).size() == 10);
  const Entries buckets = run.read(Stream::buckets);
  REQUIRE(buckets.size() > 2000);
  CHECK(buckets.front().key.from > minute(0));
  CHECK(buckets.back().key.from == minute(509));
}

TEST_CASE("under a short write budget, buckets give way and snapshots keep their interval") {
  Machine machine;
  machine.options = {.path = machine.file(), .interval = 10min, .max_write_per_day = 20 << 20};
  Run run(machine);
  for (int turn = 0; turn < 144 / static_cast<int>(stride); ++turn) {
    put_buckets(run, turn * 20, 20);
    put_outages(run, turn, 1, "g/a");
    run.send("g/a", {number("n", turn)});
    run.wait(10min);
    run.step_until([&] { return run.snapshots.status().last == machine.now; });
    REQUIRE(run.snapshots.status().interval == 10min);
    REQUIRE(query(machine.file(), "SELECT count(*) FROM outage_log") ==
            Lines{std::to_string(turn + 1)});
  }
  CHECK(run.snapshots.status().bytes_written <= 20 << 20);
  CHECK(query(machine.file(), "SELECT count(*) > 0 FROM bucket_log") == Lines{"1"});
  CHECK((slow_build || run.streams().stats().dropped > 0));
}

TEST_CASE("much history is written before the next snapshot is due") {
  Machine machine;
  Run run(machine);
  put_buckets(run, 0, 300);
  run.step_until([&] { return run.streams().stats().disk_bytes > 1 << 20; });
  CHECK(!run.snapshots.status().last);
}

TEST_CASE("the intact history of a corrupt file is carried over") {
  Machine machine;
  {
    Run run(machine);
    run.send("g/a", {{"text", "a reading"sv}});
    put_buckets(run, 0, 50);
    put_outages(run, 0, 10, "g/a");
    run.streams().put(Stream::outages, entry_at(20, "g/b", R"("an outage")"));
    run.save();
  }
  std::string file = read_file(machine.file());
  std::size_t outages = 11;
  bool found_at_start = true;
  SUBCASE("a device is damaged") {
    file.at(file.find("a reading")) = 'A';
  }
  SUBCASE("the first page is lost") {
    file.replace(0, 2048, 2048, 'x');
  }
  SUBCASE("an outage is damaged") {
    file.at(file.find("an outage")) = 'A';
    outages = 10;
    found_at_start = false;
  }
  write_file(machine.file(), file);
  Run run(machine);
  if (!found_at_start) {
    const auto list = std::make_shared<EntryList>();
    run.streams().read_and_wait({}, list);
    CHECK(mentions(list->failure.value(), "fails its checksum"));
    run.step_until([&] { return run.snapshots.status().warning.has_value(); });
  }
  CHECK(fs::exists(machine.file(".corrupt-1")));
  CHECK(run.read(Stream::outages).size() == outages);
  CHECK(run.read(Stream::buckets).size() == 1000);
  CHECK(run.streams().stats().disk_bytes > 250'000);
}

}  // namespace edgestate::test
