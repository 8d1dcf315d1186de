// Prints the microseconds of CPU that routing, decoding and storing an update take, with every
// preset on. `via` names the preset that the messages are laid out for.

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

struct Sample {
  std::string topic;
  std::string payload;
};

std::string senml_pack(const Report& report) {
  std::string pack;
  for (const auto& [name, json] : report.fields) {
    const bool is_bool = json == "true" || json == "false";
    const std::string_view key = json.starts_with('"') ? "vs" : is_bool ? "vb" : "v";
    pack += fmt::format(R"({}{{"n":"{}","{}":{}}})", pack.empty() ? '[' : ',', name, key, json);
  }
  return pack + ']';
}

Sample lay_out(Report report, const std::string& via) {
  const std::string name = report.name;
  if (via == "zigbee2mqtt") {
    return {"zigbee2mqtt/" + name, report.payload()};
  }
  if (via == "tasmota") {
    return {"tele/" + name + "/SENSOR", report.payload()};
  }
  if (via == "shelly") {
    return {name + "/events/rpc", R"({"method":"NotifyStatus","params":)" + report.payload() + '}'};
  }
  if (via == "senml") {
    return {"senml/" + name, senml_pack(report)};
  }
  // Two of the ten fields give way to those that name the device, which are stored too.
  if (via == "rtl_433") {
    report.fields.at(0) = {"model", R"("Station")"};
    report.fields.at(3) = {"id", '"' + name + '"'};
    return {"rtl_433/pi/events", report.payload()};
  }
  return {report.native_topic(), report.payload()};
}

class Rig {
 public:
  explicit Rig(const Arguments& arguments)
      : workload_(arguments),
        via_(arguments.text("via", "native")),
        store_({.max_memory = limits::most_memory, .source_defaults = source_defaults({})}, now_,
               1),
        ingest_(store_, {}, clock_, [](const Publication&) {}) {
    ingest_.connect(broker_, now_);
  }

  /// Returns the CPU seconds that the reports from `first` to `end` took.
  double feed(std::uint64_t first, std::uint64_t end) {
    constexpr std::uint64_t batch_size = 1000;
    std::clock_t ticks = 0;
    std::vector<Sample> batch;
    for (std::uint64_t index = first; index < end; ++index) {
      batch.push_back(lay_out(workload_.report(index), via_));
      if (batch.size() == batch_size || index + 1 == end) {
        const std::clock_t start = std::clock();
        take(batch);
        ticks += std::clock() - start;
        batch.clear();
      }
    }
    return static_cast<double>(ticks) / CLOCKS_PER_SEC;
  }

  std::uint64_t devices() const { return workload_.devices(); }
  bool took_all(std::uint64_t count) const {
    return ingest_.stats().applied == count && store_.stats().devices == devices();
  }

 private:
  void take(const std::vector<Sample>& batch) {
    // As at 20,000 messages a second.
    now_ += Duration{batch.size() / 20};
    for (const Sample& sample : batch) {
      ingest_.take({.topic = sample.topic, .payload = sample.payload, .arrived = now_});
    }
    while (store_.maintain(now_)) {
    }
  }

  Workload workload_;
  std::string via_;
  BootTime now_{std::chrono::hours{1}};
  ClockState clock_{.wall_offset = std::chrono::years{56}};
  Store store_;
  NoBroker broker_;
  Ingest ingest_;
};

}  // namespace
}  // namespace edgestate::bench

int main(int argc, char** argv) {
  const edgestate::bench::Arguments arguments(argc, argv);
  edgestate::bench::Rig rig(arguments);
  const std::uint64_t count = arguments.number("count", 500'000);
  rig.feed(0, rig.devices());
  const double seconds = rig.feed(rig.devices(), rig.devices() + count);
  if (!rig.took_all(rig.devices() + count)) {
    std::fputs("not every message was applied\n", stderr);
    return 1;
  }
  std::printf("%f\n", seconds * 1e6 / static_cast<double>(count));
}
