#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "gateway/core/dates.hpp"
#include "gateway/http/device_json.hpp"
#include "gateway/http/paging.hpp"
#include "gateway/http/routes.hpp"
#include "gateway/http/sliced_scan.hpp"

namespace edgestate::http {
namespace {

constexpr std::size_t most_bridges_listed = 100;

/// When its status began. One of unknown age counts as the oldest.
BootTime start_of_status(const DeviceView& device) {
  const Moment since = device.since();
  return since.is_known() ? since.boot_time() : BootTime::min();
}

struct RankedProblem {
  BootTime since;
  std::string id;

  bool operator<(const RankedProblem& other) const {
    return since != other.since ? since > other.since : id < other.id;
  }
};

struct DownBridge {
  std::uint64_t devices = 0;
  std::optional<WallTime> since;
};

/// Walks over the devices in slices, keeps the newest problems, and counts the rest.
class ProblemStream : public BodyStream {
 public:
  ProblemStream(const Services& services, std::size_t limit)
      : store_(services.store), clock_(services.clock), limit_(limit), scan_(services.store) {}

  Next fill(std::string& out) override {
    if (!scanned_) {
      scanned_ = scan_.step(out, [this](const DeviceView& device) {
        take(device);
        return true;
      });
      if (scanned_) {
        write_counts(out);
      }
      return Next::more;
    }
    while (!newest_.empty() && out.size() < slice_bytes) {
      const auto problem = newest_.extract(newest_.begin());
      const auto device = store_.find(problem.value().id, boot_now());
      // It may have gone, or recovered, since the walk passed it.
      if (device && device->problem()) {
        out += std::exchange(separator_, ",");
        append_device(out, *device, clock_);
      }
    }
    if (!newest_.empty()) {
      return Next::more;
    }
    out += "]}";
    return Next::done;
  }

 private:
  void take(const DeviceView& device) {
    const Presence presence = device.presence();
    if (presence.status == Status::online) {
      bool stale = false;
      device.for_each_reading([&](const Reading& reading) { stale = stale || !reading.fresh; });
      stale_ += stale ? 1 : 0;
    } else if (device.muted_until()) {
      ++muted_;
    } else if (!device.problem()) {
      unheard_ += presence.reason == Reason::unheard || presence.status == Status::missing ? 1 : 0;
    } else if (presence.reason != Reason::bridge || !count_behind_bridge(device)) {
      ++total_;
      newest_.insert({start_of_status(device), std::string(device.id())});
      if (newest_.size() > limit_) {
        newest_.erase(std::prev(newest_.end()));
      }
    }
  }

  /// Counts the device under its bridge. Returns false if the bridge is back online, or if the list
  /// of bridges is full.
  bool count_behind_bridge(const DeviceView& device) {
    const std::string id(bridge_of(device));
    const auto itself = store_.find(id, device.now());
    const bool is_back = itself && itself->presence().status == Status::online;
    if (is_back || (bridges_.size() == most_bridges_listed && !bridges_.contains(id))) {
      return false;
    }
    DownBridge& bridge = bridges_[id];
    ++bridge.devices;
    // A device that was offline before its bridge keeps its earlier date.
    bridge.since = std::max(bridge.since, date_of(device.since(), clock_));
    return true;
  }

  void write_counts(std::string& out) const {
    JsonWriter json(out);
    json.begin_object();
    json.member("total", total_);
    json.member("unheard", unheard_);
    json.member("muted", muted_);
    json.member("stale", stale_);
    json.begin_array("bridges");
    for (const auto& [id, bridge] : bridges_) {
      json.begin_object();
      json.member("bridge", id);
      json.member("devices", bridge.devices);
      json.member("since", bridge.since);
      json.end_object();
    }
    json.end_array();
    json.begin_array("devices");
  }

  const Store& store_;
  const ClockState& clock_;
  std::size_t limit_;
  SlicedScan scan_;
  bool scanned_ = false;
  std::set<RankedProblem> newest_;
  std::map<std::string, DownBridge> bridges_;
  std::uint64_t total_ = 0;
  std::uint64_t unheard_ = 0;
  std::uint64_t muted_ = 0;
  std::uint64_t stale_ = 0;
  const char* separator_ = "";
};

}  // namespace

void list_problems(const Call& call) {
  call.reply->send(
      {.stream = std::make_unique<ProblemStream>(call.services, page_size(call.request))});
}

}  // namespace edgestate::http
