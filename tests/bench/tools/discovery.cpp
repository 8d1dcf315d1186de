// Prints the microseconds of CPU that routing, decoding and storing a message of ten fields take:
// through ten discovered entities, and then through the native preset.

#include <fmt/core.h>

#include <cstdio>
#include <ctime>
#include <string>
#include <vector>

#include "gateway/decode/sources.hpp"
#include "gateway/ingest/ingest.hpp"
#include "no_broker.hpp"
#include "workload.hpp"

namespace edgestate::bench {
namespace {

std::string discovered_topic(const Report& report) {
  return "plant/" + report.name + "/state";
}

void announce(Ingest& ingest, const Report& report, BootTime now) {
  for (const Field& field : report.fields) {
    const std::string topic =
        fmt::format("homeassistant/sensor/{}/{}/config", report.name, field.name);
    const std::string config =
        fmt::format(R"({{"stat_t":"{}","val_tpl":"{{{{ value_json.{} }}}}","dev":{{"ids":"{}"}}}})",
                    discovered_topic(report), field.name, report.name);
    ingest.take({.topic = topic, .payload = config, .arrived = now});
  }
}

/// Negative if a message was not applied.
double microseconds_each(const Workload& workload, std::uint64_t count, bool discovered) {
  BootTime now{std::chrono::hours{1}};
  const ClockState clock{.wall_offset = std::chrono::years{56}};
  Store store({.source_defaults = source_defaults({})}, now, 1);
  NoBroker broker;
  Ingest ingest(store, {}, clock, [](const Publication&) {});
  ingest.connect(broker, now);
  for (std::uint64_t index = 0; discovered && index < workload.devices(); ++index) {
    announce(ingest, workload.report(index), now);
  }

  constexpr std::uint64_t batch_size = 1000;
  std::clock_t ticks = 0;
  std::uint64_t done = 0;
  for (; done < count; done += batch_size) {
    std::vector<std::pair<std::string, std::string>> batch;
    for (std::uint64_t index = done; index < done + batch_size; ++index) {
      const Report report = workload.report(index);
      batch.emplace_back(discovered ? discovered_topic(report) : report.native_topic(),
                         report.payload());
    }
    // As at 20,000 messages a second.
    now += Duration{batch_size / 20};
    const std::clock_t start = std::clock();
    for (const auto& [topic, payload] : batch) {
      ingest.take({.topic = topic, .payload = payload, .arrived = now});
    }
    while (store.maintain(now)) {
    }
    ticks += std::clock() - start;
  }
  const IngestStats stats = ingest.stats();
  if (stats.ignored + stats.rejected > 0 || store.stats().devices != workload.devices()) {
    return -1;
  }
  return static_cast<double>(ticks) / CLOCKS_PER_SEC * 1e6 / static_cast<double>(done);
}

}  // namespace
}  // namespace edgestate::bench

int main(int argc, char** argv) {
  const edgestate::bench::Arguments arguments(argc, argv);
  const edgestate::bench::Workload workload(arguments);
  for (const bool discovered : {true, false}) {
    const double each = edgestate::bench::microseconds_each(
        workload, arguments.number("count", 500'000), discovered);
    if (each < 0) {
      std::fputs("not every message was applied\n", stderr);
      return 1;
    }
    std::printf("%f\n", each);
  }
}
