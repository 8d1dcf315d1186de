// Runs the store, its history and its snapshots for some days of simulated time, with 100 devices
// that each report once a minute. Prints the bytes written on each day, as the kernel counts them.

#include <fmt/core.h>

#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <thread>

#include "gateway/history/history.hpp"
#include "storage/snapshot/snapshotter.hpp"
#include "workload.hpp"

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

Value value_of(std::string_view json) {
  if (json.starts_with('"')) {
    return json.substr(1, json.size() - 2);
  }
  if (json == "true" || json == "false") {
    return json == "true";
  }
  if (json.find('.') == std::string_view::npos) {
    return std::int64_t{std::stoll(std::string(json))};
  }
  return std::stod(std::string(json));
}

void apply_report(Store& store, const Report& report, BootTime now) {
  std::vector<FieldChange> fields;
  fields.reserve(report.fields.size());
  for (const Field& field : report.fields) {
    fields.push_back({.name = field.name, .value = value_of(field.json)});
  }
  if (store.apply({.device = report.id(), .fields = fields}, now) != Outcome::applied) {
    throw std::runtime_error("the store refused a report");
  }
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
      while (snapshots.step(clock, now) || snapshots.status().last != now) {
        if (const auto failure = snapshots.status().failure) {
          throw std::runtime_error(failure->cause);
        }
        std::this_thread::sleep_for(200us);
      }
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
