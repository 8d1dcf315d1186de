#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <random>
#include <set>

#include "power_cut_disk.hpp"

namespace edgestate::test {
namespace {

/// A load that can be worked out again from its numbers: each message removes a device, or sets all
/// of its fields from the message's own number. It does the same to a record and to an entry of
/// each stream.
class Load {
 public:
  static constexpr int devices = 60;
  /// The number of a device's last message, or 0 if it is absent: by its row, its record, its
  /// bucket and its outage.
  using Shapes = std::array<std::uint32_t, 4>;
  using State = std::array<Shapes, devices>;

  /// In memory that a child process shares.
  struct Progress {
    std::atomic<std::uint32_t> applied = 0;
    std::atomic<std::uint32_t> saved = 0;
  };

  Load()
      : progress_(new(mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_ANONYMOUS, -1, 0)) Progress) {}
  ~Load() { munmap(progress_, sizeof(Progress)); }
  Load(const Load&) = delete;
  Load& operator=(const Load&) = delete;

  /// Sends and snapshots, with messages between the slices of each snapshot, until one fails.
  void drive(Run& run) {
    // No compaction starts in the instant of a restore.
    run.machine.pass(1ms);
    bool failed = false;
    while (!failed) {
      send(run, 1 + static_cast<int>(progress_->applied % 23));
      bool ended = false;
      run.snapshots.request([&, covered = progress_->applied.load()](const auto& failure) {
        ended = true;
        failed = failure.has_value();
        progress_->saved = failed ? progress_->saved.load() : covered;
      });
      while (run.step()) {
        send(run, 1);
      }
      send(run, 2);
      run.step_until([&] { return ended; });
    }
  }

  /// Each device must be as it was at the last finished snapshot, or after some later message.
  void check(Run& restored) {
    REQUIRE(restored.warnings() == "");
    std::array<std::set<std::uint32_t>, devices> later;
    for (std::uint32_t message = checked_ + 1; message <= progress_->applied; ++message) {
      const std::uint32_t result = removes(message) ? 0 : message;
      if (message <= progress_->saved) {
        state_.at(device_of(message)).fill(result);
      } else {
        later.at(device_of(message)).insert(result);
      }
    }
    const Entries buckets = restored.read(Stream::buckets);
    const Entries outages = restored.read(Stream::outages);
    for (int device = 0; device < devices; ++device) {
      const std::string id = id_of(device);
      const Shapes found{message_in(restored, id),
                         message_of(restored.records("load").find(id).value_or("0")),
                         message_in(buckets, id), message_in(outages, id)};
      for (std::size_t shape = 0; shape < found.size(); ++shape) {
        CAPTURE(shape);
        REQUIRE((found.at(shape) == state_.at(device).at(shape) ||
                 later.at(device).contains(found.at(shape))));
      }
      state_.at(device) = found;
    }
    checked_ = progress_->applied;
  }

  std::uint32_t saved() const { return progress_->saved; }

 private:
  static std::uint32_t scramble(std::uint32_t message) { return message * 2654435761U >> 8; }
  static int device_of(std::uint32_t message) {
    return static_cast<int>(scramble(message) % devices);
  }
  static bool removes(std::uint32_t message) { return scramble(message) % 7 == 0; }
  /// Some are larger than a page, and together they soon call for compaction.
  static std::string filler_of(std::uint32_t message) {
    std::string filler(scramble(message) % 6000, static_cast<char>('a' + message % 26));
    return filler;
  }

  void send(Run& run, int count) {
    for (int i = 0; i < count; ++i) {
      const std::uint32_t message = ++progress_->applied;
      const std::string filler = filler_of(message);
      run.apply({.device = id_of(device_of(message)), .removes = removes(message)},
                {number("first", message), {"filler", filler}, number("last", message)});
      const std::string id = id_of(device_of(message));
      const std::string text = std::to_string(message);
      if (removes(message)) {
        run.records("load").erase(id);
        run.streams().erase(Stream::buckets, {minute(0), id});
        run.streams().erase(Stream::outages, {minute(0), id});
      } else {
        run.records("load").put(id, text);
        run.streams().put(Stream::buckets, entry_at(0, id, text));
        run.streams().put(Stream::outages, entry_at(0, id, text));
      }
    }
  }

  static std::uint32_t message_of(std::string_view text) {
    return static_cast<std::uint32_t>(std::stoul(std::string(text)));
  }

  static std::uint32_t message_in(const Entries& entries, const std::string& id) {
    const auto found = std::ranges::find(entries, StreamKey{minute(0), id}, &StreamEntry::key);
    return found == entries.end() ? 0 : message_of(found->body);
  }

  /// Fails if the fields are not all from one message.
  static std::uint32_t message_in(const Run& run, const std::string& id) {
    std::int64_t message = 0;
    int fields = 0;
    if (run.has(id)) {
      run.view(id).for_each_reading([&](const Reading& reading) {
        message = fields++ == 0 ? std::get<std::int64_t>(reading.value) : message;
        const std::string filler = filler_of(static_cast<std::uint32_t>(message));
        REQUIRE((reading.value == (reading.name == "filler" ? Value{filler} : Value{message})));
      });
      REQUIRE(fields == 3);
    }
    return static_cast<std::uint32_t>(message);
  }

  Progress* progress_;
  State state_{};
  std::uint32_t checked_ = 0;
};

/// Mostly a few snapshots' worth; now and then enough to reach into a checkpoint.
unsigned changes_before_crash(std::mt19937& random) {
  return static_cast<unsigned>(random() % (random() % 4 == 0 ? 1800 : 300));
}

[[noreturn]] void load_until_killed(Machine& machine, Load& load, unsigned changes) {
  try {
    const FaultyDisk disk([&](const snapshot::FileChange& /*change*/) {
      return changes-- == 0 ? kill(getpid(), SIGKILL) : SQLITE_OK;
    });
    Run run(machine);
    load.drive(run);
  } catch (...) {
    // The parent reports any end but the kill.
  }
  _exit(EXIT_FAILURE);
}

void kill_under_load(Machine& machine, Load& load, unsigned changes) {
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    load_until_killed(machine, load, changes);
  }
  machine.pass(1s);
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  REQUIRE((WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
}

void cut_power_under_load(Machine& machine, Load& load, unsigned changes, std::mt19937& random) {
  PowerCutDisk disk(machine, changes);
  {
    Run run(machine);
    load.drive(run);
  }
  REQUIRE(!disk.has_power());
  disk.settle(random);
  machine.reboot(1s);
  machine.synchronise();
}

/// Restores a copy, so that the next run has to recover the original, and can crash doing so.
void check_copy(const Machine& machine, Load& load) {
  Machine other;
  fs::copy(machine.folder, other.folder);
  other.clock = machine.clock;
  other.now = machine.now;
  {
    Run run(other);
    load.check(run);
  }
  REQUIRE(query(other.file(), "PRAGMA integrity_check") == Lines{"ok"});
}

}  // namespace

TEST_CASE("200 kills under load lose no finished snapshot, and halve no message") {
  Machine machine;
  Load load;
  for (unsigned seed = 0; seed < 200; seed += stride) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    kill_under_load(machine, load, changes_before_crash(random));
    check_copy(machine, load);
  }
  // At full length far more is saved than the file holds, so compactions are among what is killed.
  CHECK(load.saved() > 4000 / stride);
  CHECK(fs::file_size(machine.file()) < 5 << 20);
}

TEST_CASE("power cuts that drop and tear unsynced writes lose no finished snapshot") {
  Machine machine;
  Load load;
  for (unsigned seed = 0; seed < 60; seed += stride) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    cut_power_under_load(machine, load, changes_before_crash(random), random);
    check_copy(machine, load);
  }
  CHECK(load.saved() > 1000 / stride);
}

TEST_CASE("a crash at each step of making the file leaves one that opens") {
  for (unsigned changes = 0; changes < 56; changes += stride) {
    CAPTURE(changes);
    std::mt19937 random(changes);
    for (const bool loses_power : {false, true}) {
      Machine machine;
      Load load;
      if (loses_power) {
        cut_power_under_load(machine, load, changes, random);
      } else {
        kill_under_load(machine, load, changes);
      }
      check_copy(machine, load);
    }
  }
}

TEST_CASE("a power cut at each step of a compaction leaves the state before it, or after") {
  constexpr int devices = 8;
  const std::string filler(3000, 'x');
  Machine bloated;
  {
    Run run(bloated);
    for (int device = 0; device < devices; ++device) {
      run.send(id_of(device), {number("n", 1), {"filler", filler}});
    }
    // Removed devices that fill the log, with no snapshot yet to compact it.
    const std::string ballast(60'000, 'y');
    for (int device = devices; device < devices + 60; ++device) {
      run.send(id_of(device), {{"filler", ballast}});
    }
    run.save();
    for (int device = devices; device < devices + 60; ++device) {
      run.remove(id_of(device));
    }
    run.save();
  }
  REQUIRE(fs::file_size(bloated.file()) > 3 << 20);

  bool finished = false;
  for (unsigned changes = 0; !finished; changes += stride) {
    CAPTURE(changes);
    // Freed pages must not be written, which would take over a thousand changes.
    REQUIRE(changes < 200);
    Machine machine;
    fs::copy(bloated.file(), machine.file());
    bool saved = false;
    {
      PowerCutDisk disk(machine, changes);
      {
        Run run(machine);
        run.wait(1s);
        run.send(id_of(0), {number("n", 2)});
        saved = run.request();
      }
      finished = disk.has_power();
      std::mt19937 random(changes);
      disk.settle(random);
    }
    const Run run(machine);
    REQUIRE(run.warnings() == "");
    REQUIRE(run.report.devices == devices);
    REQUIRE((!saved || run.readings(id_of(0)).front() == "n=2 fresh 0s"));
    REQUIRE((!finished || query(machine.file(), "SELECT count(*) FROM log") == Lines{"8"}));
  }
}

}  // namespace edgestate::test
