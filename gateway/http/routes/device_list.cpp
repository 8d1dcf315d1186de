#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <deque>

#include "gateway/core/text.hpp"
#include "gateway/http/device_json.hpp"
#include "gateway/http/paging.hpp"
#include "gateway/http/routes.hpp"
#include "gateway/http/sliced_scan.hpp"

namespace edgestate::http {
namespace {

struct DeviceFilter {
  std::string group;
  std::vector<Status> statuses;
  // These two are case-folded.
  std::string text;
  std::string area;
  bool with_stale_reading = false;
  std::optional<bool> problem;

  bool keeps_names(const DeviceView& device) const {
    const DeviceInfo info = device.info();
    const auto holds_text = [this](std::string_view name) {
      return fold_case(name).find(text) != std::string::npos;
    };
    return (area.empty() || fold_case(info.area) == area) &&
           (holds_text(device.id()) || holds_text(info.name) || holds_text(info.area));
  }

  bool keeps(const DeviceView& device) const {
    if ((!group.empty() && device.group() != group) || (problem && device.problem() != problem)) {
      return false;
    }
    if ((!text.empty() || !area.empty()) && !keeps_names(device)) {
      return false;
    }
    if (!statuses.empty() && std::ranges::count(statuses, device.presence().status) == 0) {
      return false;
    }
    bool kept = !with_stale_reading;
    if (!kept) {
      device.for_each_reading([&](const Reading& reading) { kept = kept || !reading.fresh; });
    }
    return kept;
  }
};

Status parse_status(std::string_view name) {
  for (const Status status : {Status::online, Status::silent, Status::offline, Status::missing}) {
    if (name_of(status) == lower_case(name)) {
      return status;
    }
  }
  throw Problem(400, fmt::format("status must be online, silent, offline or missing, not \"{}\"",
                                 printable(name)));
}

DeviceFilter parse_filter(const Request& request) {
  DeviceFilter filter{.group = std::string(request.parameter("group").value_or("")),
                      .text = fold_case(request.parameter("q").value_or("")),
                      .area = fold_case(request.parameter("area").value_or("")),
                      .with_stale_reading = request.flag("stale", false)};
  if (request.parameter("problem")) {
    filter.problem = request.flag("problem", false);
  }
  for (const std::string_view name : split_list(request.parameter("status").value_or(""))) {
    if (const Status status = parse_status(name);
        std::ranges::count(filter.statuses, status) == 0) {
      filter.statuses.push_back(status);
    }
  }
  return filter;
}

/// A cursor is the last id of a page, in hex so that it needs no escaping in a URL.
std::string parse_cursor(const Request& request) {
  try {
    return boost::algorithm::unhex(std::string(request.parameter("cursor").value_or("")));
  } catch (const boost::algorithm::hex_decode_error&) {
    throw Problem(400, "cursor must be the \"next\" of an earlier page");
  }
}

class DeviceListStream : public BodyStream {
 public:
  DeviceListStream(const Services& services, const Request& request)
      : clock_(services.clock),
        filter_(parse_filter(request)),
        limit_(page_size(request)),
        with_position_(request.flag("position", false)),
        cursor_(parse_cursor(request)),
        scan_(services.store, with_position_ ? "" : cursor_) {}

  Next fill(std::string& out) override {
    if (!std::exchange(begun_, true)) {
      out += R"({"devices":[)";
    }
    if (!scan_.step(out, [&](const DeviceView& device) { return take(device, out); })) {
      return Next::more;
    }
    out += "],";
    JsonWriter json(out);
    json.member_or_null("next", has_more_ ? boost::algorithm::hex_lower(last_listed_) : "");
    if (with_position_) {
      write_position(json);
    }
    json.end_object();
    return Next::done;
  }

 private:
  bool take(const DeviceView& device, std::string& out) {
    if (!filter_.keeps(device)) {
      return true;
    }
    ++total_;
    if (device.id() <= cursor_) {
      pass_over(device.id());
      return true;
    }
    if (listed_ == limit_) {
      has_more_ = true;
      return with_position_;
    }
    out += listed_++ == 0 ? "" : ",";
    append_device(out, device, clock_);
    last_listed_ = device.id();
    return true;
  }

  void pass_over(std::string_view id) {
    ++before_;
    passed_.emplace_back(id);
    if (passed_.size() > limit_ + 1) {
      passed_.pop_front();
    }
  }

  void write_position(JsonWriter& json) const {
    json.member("total", total_);
    json.member("before", before_);
    json.member_or_null("previous",
                        before_ > limit_ ? boost::algorithm::hex_lower(passed_.front()) : "");
  }

  const ClockState& clock_;
  DeviceFilter filter_;
  std::size_t limit_;
  bool with_position_;
  std::string cursor_;
  SlicedScan scan_;
  std::uint64_t total_ = 0;
  std::uint64_t before_ = 0;
  /// The last `limit_ + 1` ids up to the cursor. The first is the cursor of the previous page.
  std::deque<std::string> passed_;
  bool begun_ = false;
  std::size_t listed_ = 0;
  std::string last_listed_;
  bool has_more_ = false;
};

}  // namespace

void list_devices(const Call& call) {
  call.reply->send({.stream = std::make_unique<DeviceListStream>(call.services, call.request)});
}

}  // namespace edgestate::http
