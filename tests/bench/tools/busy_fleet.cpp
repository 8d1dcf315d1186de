// Runs a fleet in which every device reports between any two snapshots, in simulated time. Prints
// the longest time between snapshots, in seconds, under the default limit on writes.

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "simulated.hpp"

namespace edgestate::bench {
namespace {

Duration longest_interval(const Arguments& arguments) {
  const Workload workload(arguments);
  const ClockState clock{.boot_id = "boot", .synchronised = true};
  BootTime now{std::chrono::hours{1}};
  Store store({}, now, 1);
  Snapshotter snapshots(store, {.path = arguments.text("db", "edgestate.db")}, [] {});
  snapshots.restore(clock, now);

  Duration longest{};
  std::uint64_t sent = 0;
  // Long enough to spend the allowance that was saved up at the start.
  for (const BootTime end = now + std::chrono::hours{6}; now < end;) {
    longest = std::max(longest, snapshots.status().interval);
    now += snapshots.status().interval;
    for (std::uint64_t device = 0; device < workload.devices(); ++device) {
      apply_report(store, workload.report(sent++), now);
    }
    await_snapshot(snapshots, clock, now);
  }
  return longest;
}

}  // namespace
}  // namespace edgestate::bench

int main(int argc, char** argv) {
  try {
    const std::chrono::duration<double> longest = edgestate::bench::longest_interval({argc, argv});
    fmt::print("{}\n", longest.count());
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
  }
}
