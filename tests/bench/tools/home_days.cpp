// Runs the store, its history and its snapshots for some days of simulated time, with 100 devices
// that each report once a minute. Prints the bytes written on each day, as the kernel counts them.

#include <fmt/core.h>

#include <cstdio>
#include <fstream>
#include <stdexcept>

#include "gateway/history/history.hpp"
#include "simulated.hpp"

namespace edgestate::bench {
namespace {

using namespace std::chrono_literals;

std::uint64_t bytes_written() {
  std::ifstream counts("/proc/self/io");
  std::string name;
  std::uint64_t count = 0;
  while (counts >> name >> count) {
    if (name == "write_bytes:") {
      return count;
    }
  }
  throw std::runtime_error("this kernel does not count the bytes that a process writes");
}

void run_days(const Arguments& arguments) {
  const Workload workload(arguments);
  const ClockState clock{.boot_id = "boot", .wall_offset = 20'000 * 24h, .synchronised = true};
  const SnapshotOptions options{.path = arguments.text("db", "edgestate.db")};
  BootTime now{1h};
  Store store({}, now, 1);
  store.set_broker_connected(false, now);
  Snapshotter snapshots(store, options, [] {});
  snapshots.restore(clock, now);
  // From the second day on, as much expires as is added.
  History history(store, clock, snapshots.persistence(), {.keep = 24h}, std::nullopt, now, 1);
  store.set_broker_connected(true, now);

  const Duration between_reports = Duration{1min} / workload.devices();
  std::uint64_t sent = 0;
  for (std::uint64_t day = 0; day < arguments.number("days", 2); ++day) {
    const std::uint64_t before = bytes_written();
    for (const BootTime day_ends = now + 24h; now < day_ends;) {
      for (const BootTime due = now + options.interval; now < due; now += between_reports) {
        apply_report(store, workload.report(sent++), now);
        while (store.maintain(now) || history.step(now)) {
        }
      }
      await_snapshot(snapshots, clock, now);
    }
    fmt::print("{}\n", bytes_written() - before);
  }
}

}  // namespace
}  // namespace edgestate::bench

int main(int argc, char** argv) {
  try {
    edgestate::bench::run_days({argc, argv});
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
  }
}
