#pragma once

#include <doctest/doctest.h>
#include <sqlite3.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "storage/snapshot/database.hpp"
#include "storage/snapshot/persistence.hpp"
#include "storage/snapshot/snapshotter.hpp"
#include "storage/snapshot/watched_vfs.hpp"

namespace edgestate::test {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using namespace std::string_view_literals;

inline constexpr bool slow_build = SLOW_BUILD != 0;
/// A slow build tries one seed or step in this many.
inline constexpr unsigned stride = slow_build ? 7 : 1;

using Fields = std::vector<FieldChange>;
using Lines = std::vector<std::string>;

inline FieldChange number(std::string_view name, std::int64_t value) {
  return {.name = name, .value = value};
}

/// Ids sort as their numbers do.
inline std::string id_of(int device) {
  return "g/" + std::to_string(1'000'000 + device).substr(1);
}

inline bool mentions(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

inline std::string read_file(const fs::path& path) {
  std::string content(fs::exists(path) ? static_cast<std::size_t>(fs::file_size(path)) : 0, '\0');
  std::ifstream(path, std::ios::binary).read(content.data(), std::ssize(content));
  return content;
}

inline void write_file(const fs::path& path, const std::string& content) {
  std::ofstream(path, std::ios::binary).write(content.data(), std::ssize(content));
}

/// Runs a query as another program would, and gives each row's columns joined by bars.
inline Lines query(const fs::path& path, const std::string& sql) {
  snapshot::Database database(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, "unix");
  Lines rows;
  const auto add_row = [](void* target, int count, char** columns, char** /*names*/) {
    std::string& row = static_cast<Lines*>(target)->emplace_back();
    for (int i = 0; i < count; ++i) {
      row += i == 0 ? "" : "|";
      row += columns[i] == nullptr ? "NULL" : columns[i];
    }
    return 0;
  };
  REQUIRE(sqlite3_exec(database.handle(), sql.c_str(), add_row, &rows, nullptr) == SQLITE_OK);
  return rows;
}

inline WallTime minute(int number) {
  return WallTime{std::chrono::minutes{number}};
}

/// An entry of a stream that lasts for one minute.
inline StreamEntry entry_at(int from, std::string subject, std::string body = "{}") {
  return {{minute(from), std::move(subject)}, minute(from + 1), std::move(body)};
}

using Entries = std::vector<StreamEntry>;

struct EntryList : StreamReader {
  bool visit(const StreamEntry& entry) override {
    entries.push_back(entry);
    return entries.size() < most;
  }
  void deliver(const std::optional<std::string>& cause) override {
    delivered = true;
    failure = cause;
  }

  std::size_t most = SIZE_MAX;
  Entries entries;
  bool delivered = false;
  std::optional<std::string> failure;
};

inline Entries read_all(Streams& streams, const StreamQuery& wanted, std::size_t most = SIZE_MAX) {
  const auto list = std::make_shared<EntryList>();
  list->most = most;
  streams.read_and_wait(wanted, list);
  REQUIRE(list->delivered);
  REQUIRE(list->failure.value_or("") == "");
  return list->entries;
}

/// While it lives, snapshots that start go through the watcher.
class FaultyDisk {
 public:
  explicit FaultyDisk(snapshot::WatchedVfs::Watcher watcher) : vfs_(std::move(watcher)) {
    sqlite3_vfs_register(sqlite3_vfs_find(vfs_.name()), 1);
  }
  ~FaultyDisk() { sqlite3_vfs_register(sqlite3_vfs_find("unix"), 1); }

 private:
  snapshot::WatchedVfs vfs_;
};

/// A made-up machine: its clocks, and a folder.
class Machine {
 public:
  /// 2026-03-01T10:00:00Z, when the first boot's clock reads 1000 s.
  static constexpr WallTime first_date{1'772'359'200s};

  Machine() {
    // In memory, as these tests sync many thousands of times.
    std::string pattern = "/dev/shm/edgestate-test-XXXXXX";
    REQUIRE(mkdtemp(pattern.data()) != nullptr);
    folder = fs::canonical(pattern);
    options.path = folder / "state.db";
    set_date(first_date, true);
  }
  ~Machine() {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  }
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;

  void pass(Duration time) {
    now += time;
    true_date += time;
  }
  void set_date(WallTime date, bool synchronised) {
    clock.wall_offset = date.time_since_epoch() - now.time_since_epoch();
    clock.synchronised = synchronised;
  }
  void synchronise() { set_date(true_date, true); }
  /// Comes back with the clock of 1970.
  void reboot(Duration downtime) {
    true_date += downtime;
    now = BootTime{20s};
    clock = {.boot_id = clock.boot_id + "+"};
  }

  fs::path file(std::string_view suffix = "") const { return fs::path(options.path) += suffix; }
  /// Of the file and its WAL.
  std::uint64_t bytes_on_disk() const {
    return fs::file_size(file()) + (fs::exists(file("-wal")) ? fs::file_size(file("-wal")) : 0);
  }

  fs::path folder;
  SnapshotOptions options;
  BootTime now{1000s};
  WallTime true_date = first_date;
  ClockState clock{.boot_id = "boot"};
};

/// One run of a gateway's storage. It ends with no final snapshot.
class Run {
 public:
  explicit Run(Machine& host, StoreSettings settings = {})
      : machine(host),
        store(std::move(settings), host.now, 1),
        snapshots(store, host.options, [] {}),
        report(snapshots.restore(host.clock, host.now)) {}

  void apply(Update update, const Fields& fields = {}) {
    update.fields = fields;
    REQUIRE(store.apply(update, machine.now) == Outcome::applied);
  }
  void send(std::string_view id, const Fields& fields) { apply({.device = id}, fields); }
  void remove(std::string_view id) { apply({.device = id, .removes = true}); }

  std::optional<SnapshotFailure> try_save() { return snapshots.finish(machine.clock, machine.now); }
  void save() { REQUIRE(try_save().value_or(SnapshotFailure{}).cause == ""); }

  bool step() { return snapshots.step(machine.clock, machine.now); }
  /// Steps, with no time passing, until the writing thread has brought the condition about.
  template <typename Condition>
  void step_until(Condition condition) {
    const auto deadline = std::chrono::steady_clock::now() + 2min;
    while (!condition()) {
      if (!step()) {
        REQUIRE(std::chrono::steady_clock::now() < deadline);
        std::this_thread::sleep_for(500us);
      }
    }
  }
  /// Returns whether it succeeded. Unlike `save`, it may compact.
  bool request() {
    std::optional<bool> saved;
    snapshots.request([&](const auto& failure) { saved = !failure; });
    step_until([&] { return saved.has_value(); });
    return *saved;
  }
  /// Saves the records of one kind alone, and returns whether that succeeded.
  bool save_records(std::string_view kind) {
    std::optional<bool> saved;
    records(kind).save([&](const auto& failure) { saved = !failure; });
    step_until([&] { return saved.has_value(); });
    return *saved;
  }
  Records& records(std::string_view kind) { return snapshots.persistence().records(kind); }
  Streams& streams() { return snapshots.persistence().streams(); }
  Entries read(Stream stream) { return read_all(streams(), {.stream = stream}); }

  void wait(Duration time = {}) {
    machine.pass(time);
    step();
    while (store.maintain(machine.now)) {
    }
  }

  bool has(std::string_view id) const {
    return store.find(id, machine.now, Scope::stored).has_value();
  }
  DeviceView view(std::string_view id) const {
    return store.find(id, machine.now, Scope::stored).value();
  }
  std::string status(std::string_view id) const {
    const auto [status, reason] = view(id).presence();
    return std::string(name_of(status)) + (reason == Reason::none ? "" : "/") +
           std::string(name_of(reason));
  }
  /// Each as `t=21.5 fresh 30s`, where an age that is not known is `?`.
  Lines readings(std::string_view id) const {
    Lines lines;
    view(id).for_each_reading([&](const Reading& reading) {
      const Moment at = reading.stamp.measured;
      std::string& line = lines.emplace_back(std::string(reading.name) + "=");
      append_json(line, reading.value);
      line += reading.fresh ? " fresh " : " stale ";
      line += at.is_known() ? std::to_string((machine.now - at.boot_time()) / 1s) + "s" : "?";
    });
    return lines;
  }
  std::string warnings() const {
    std::string all;
    for (const std::string& warning : report.warnings) {
      all += warning + "\n";
    }
    return all;
  }

  Machine& machine;
  Store store;
  Snapshotter snapshots;
  RestoreReport report;
};

}  // namespace edgestate::test
