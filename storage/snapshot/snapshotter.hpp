#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "storage/clock/system_clock.hpp"
#include "storage/live/store.hpp"

namespace edgestate {

class Persistence;

struct SnapshotOptions {
  std::filesystem::path path = "edgestate.db";
  Duration interval = std::chrono::seconds{30};
  std::uint64_t max_write_per_day = std::uint64_t{1} << 30;
};

/// The file cannot be used. The message is one line, with the cause and the fix.
class SnapshotError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The gateway's run before this one, as far as the file shows it.
struct LastRun {
  ClockState clock;
  /// The latest time, on that run's boot clock, at which it was certainly running.
  BootTime active_at;
};

struct RestoreReport {
  std::uint64_t devices = 0;
  /// One line each for the log: a salvaged file, devices left out, ages that are unknown.
  std::vector<std::string> warnings;
  /// The file was corrupt, or some pinned or held devices did not fit.
  bool salvaged = false;
  /// None for a new file.
  std::optional<LastRun> last_run;
};

struct SnapshotFailure {
  std::string cause;
  bool disk_full = false;
};

struct SnapshotStatus {
  /// When the last snapshot finished.
  std::optional<BootTime> last;
  std::uint64_t bytes_written = 0;
  /// Set while snapshots fail.
  std::optional<SnapshotFailure> failure;
  /// Something that needs attention but does not stop snapshots, such as a long reader.
  std::optional<std::string> warning;
  /// Longer than the configured one while `max_write_per_day` stretches it.
  Duration interval{};
  /// The last boot had a synchronised clock and this one has none yet, so the date is suspect.
  bool awaiting_clock = false;
};

/// Keeps a store in an SQLite file. Call it from the store's thread; it writes from its own.
class Snapshotter {
 public:
  using Done = std::function<void(const std::optional<SnapshotFailure>&)>;

  /// Opens or creates the file; throws `SnapshotError`. `wake` is called from the writing thread
  /// when `step` has something to do.
  Snapshotter(Store& store, SnapshotOptions options, std::function<void()> wake);
  ~Snapshotter();
  Snapshotter(const Snapshotter&) = delete;
  Snapshotter& operator=(const Snapshotter&) = delete;

  /// Fills the empty store from the file. Call it once, first. Throws `SnapshotError`.
  RestoreReport restore(const ClockState& clock, BootTime now);

  /// Does a slice of due work without blocking, and returns whether more is due. Call it every
  /// 100 ms, after `wake`, and again soon while it returns true. It also gives restored readings
  /// their ages once the clock is synchronised.
  bool step(const ClockState& clock, BootTime now);
  /// When the next timed snapshot may start. In the past while one is under way.
  BootTime next_due() const;

  /// Asks for a snapshot now, and calls `wake`. `step` calls `done` once all that was applied
  /// before this call is on disk, or cannot be.
  void request(Done done);

  /// Writes a last snapshot and waits for it.
  std::optional<SnapshotFailure> finish(const ClockState& clock, BootTime now);

  SnapshotStatus status() const;

  /// For the gateway's own records and history. It is no part of the installed interface.
  Persistence& persistence();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace edgestate
