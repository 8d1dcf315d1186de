#include <algorithm>
#include <chrono>
#include <memory>
#include <set>
#include <tuple>
#include <utility>

#include "gateway/core/json_writer.hpp"
#include "gateway/http/paging.hpp"
#include "gateway/http/past_parameters.hpp"
#include "gateway/http/sliced_scan.hpp"

namespace edgestate::http {
namespace {

constexpr std::int64_t million = 1'000'000;

struct RankedDevice {
  /// Rounded down, so that only a device that was never down has 1.
  std::int64_t millionths = 0;
  std::string id;
  history::Uptime uptime;

  bool operator<(const RankedDevice& other) const {
    return std::tie(millionths, id) < std::tie(other.millionths, other.id);
  }
};

struct UptimeQuery {
  history::Downtimes::Span window;
  std::string device;
  std::string group;
  std::size_t limit = 0;
  std::optional<RankedDevice> after;
};

UptimeQuery parse_uptime_query(const Call& call) {
  const TimeRange range = time_range(call);
  const WallTime now = call.services.clock.to_wall(call.now);
  const WallTime until = std::min(range.until.value_or(now), now);
  UptimeQuery query{.window = {range.since.value_or(until - std::chrono::days{7}), until},
                    .device = std::string(call.request.parameter("device").value_or("")),
                    .group = std::string(call.request.parameter("group").value_or("")),
                    .limit = page_size(call.request)};
  // The later pages cover the first one's time, or devices would move between them.
  if (const auto cursor = page_cursor(call.request, 3)) {
    query.window = {WallTime{Duration{cursor->numbers[0]}}, WallTime{Duration{cursor->numbers[1]}}};
    query.after = {.millionths = cursor->numbers[2], .id = cursor->id};
  }
  return query;
}

/// Walks over the devices in slices, and keeps only the worst that fit on the page.
class UptimeStream : public BodyStream {
 public:
  UptimeStream(const Services& services, UptimeQuery query,
               std::shared_ptr<const history::Downtimes> downtimes)
      : store_(services.store),
        history_(services.history),
        query_(std::move(query)),
        downtimes_(std::move(downtimes)),
        scan_(services.store) {}

  Next fill(std::string& out) override {
    if (query_.device.empty()) {
      if (!scan_.step(out, [&](const DeviceView& device) { return rank(device); })) {
        return Next::more;
      }
    } else if (const auto device = store_.find(query_.device, boot_now())) {
      rank(*device);
    }
    write_page(out);
    return Next::done;
  }

 private:
  bool rank(const DeviceView& device) {
    const bool in_group = query_.group.empty() || device.group() == query_.group;
    const auto uptime = in_group ? history_.uptime_of(device, *downtimes_) : std::nullopt;
    if (!uptime) {
      return true;
    }
    const double share = in_seconds(uptime->seen - uptime->down) / in_seconds(uptime->seen);
    RankedDevice ranked{static_cast<std::int64_t>(share * million), std::string(device.id()),
                        *uptime};
    if (!query_.after || *query_.after < ranked) {
      worst_.insert(std::move(ranked));
    }
    if (worst_.size() > query_.limit) {
      worst_.erase(std::prev(worst_.end()));
      has_more_ = true;
    }
    return true;
  }

  void write_page(std::string& out) const {
    JsonWriter json(out);
    json.begin_object();
    json.begin_array("devices");
    for (const RankedDevice& device : worst_) {
      json.begin_object();
      json.member("device", device.id);
      json.member("uptime", static_cast<double>(device.millionths) / million);
      json.member("outages", device.uptime.outages);
      json.member("seen_s", device.uptime.seen);
      json.member("down_s", device.uptime.down);
      json.end_object();
    }
    json.end_array();
    std::string next;
    if (has_more_) {
      const RankedDevice& last = *worst_.rbegin();
      next = PageCursor{{query_.window.from.time_since_epoch().count(),
                         query_.window.to.time_since_epoch().count(), last.millionths},
                        last.id}
                 .text();
    }
    json.member_or_null("next", next);
    json.end_object();
  }

  const Store& store_;
  const History& history_;
  UptimeQuery query_;
  std::shared_ptr<const history::Downtimes> downtimes_;
  SlicedScan scan_;
  std::set<RankedDevice> worst_;
  bool has_more_ = false;
};

}  // namespace

void list_uptimes(const Call& call) {
  const UptimeQuery query = parse_uptime_query(call);
  call.services.history.read_downtimes(
      query.window, [&services = call.services, reply = call.reply, query](
                        std::shared_ptr<const history::Downtimes> downtimes,
                        const std::optional<std::string>& failure) {
        if (failure) {
          reply->send(unreadable(*failure));
        } else {
          reply->send(
              {.stream = std::make_unique<UptimeStream>(services, query, std::move(downtimes))});
        }
      });
}

}  // namespace edgestate::http
