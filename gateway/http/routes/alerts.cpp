#include "gateway/http/routes/alerts.hpp"

#include <utility>

#include "gateway/http/metrics_text.hpp"
#include "gateway/http/routes.hpp"

namespace edgestate::http {
namespace {

/// The alerts that fired when the request came.
class AlertList : public BodyStream {
 public:
  explicit AlertList(std::vector<SharedAlert> alerts) : alerts_(std::move(alerts)) {}

  Next fill(std::string& out) override {
    if (!std::exchange(begun_, true)) {
      out += R"({"alerts":[)";
    }
    for (; written_ < alerts_.size() && out.size() < slice_bytes; ++written_) {
      out += written_ > 0 ? "," : "";
      JsonWriter json(out);
      json.begin_object();
      alerts::write_members(json, *alerts_[written_]);
      json.end_object();
    }
    if (written_ < alerts_.size()) {
      return Next::more;
    }
    out += "]}";
    return Next::done;
  }

 private:
  std::vector<SharedAlert> alerts_;
  std::size_t written_ = 0;
  bool begun_ = false;
};

std::optional<WallTime> date_if_any(const ClockState& clock, std::optional<BootTime> at) {
  return at ? std::optional(clock.to_wall(*at)) : std::nullopt;
}

}  // namespace

void list_alerts(const Call& call) {
  call.reply->send({.stream = std::make_unique<AlertList>(call.services.alerts.firing())});
}

void write_alert_stats(JsonWriter& json, const Services& services) {
  json.begin_object("alerts");
  json.member("firing", std::uint64_t{services.alerts.firing_count()});
  json.begin_array("targets");
  for (const TargetStatus& target : services.notifier.status()) {
    json.begin_object();
    json.member("name", target.name);
    json.member("format", name_of(target.format));
    json.member_or_null("error", target.health.error);
    json.member("failing_since", date_if_any(services.clock, target.health.failing_since));
    json.member("last_sent", date_if_any(services.clock, target.health.last_sent));
    json.member("waiting", target.waiting);
    json.member("sent", target.health.sent);
    json.member("failures", target.health.failures);
    json.member("dropped", target.health.dropped);
    json.end_object();
  }
  json.end_array();
  if (const notify::Heartbeat& heartbeat = services.notifier.heartbeat(); heartbeat.enabled()) {
    json.begin_object("heartbeat");
    json.member_or_null("error", heartbeat.error());
    json.member("last_sent", date_if_any(services.clock, heartbeat.last_sent()));
    json.end_object();
  } else {
    json.member("heartbeat", std::nullopt);
  }
  json.end_object();
}

void append_alert_figures(std::string& out, const Services& services) {
  const Metric firing{"edgestate_alerts_firing", "Alerts that fire."};
  firing.begin(out);
  firing.sample(out, {}, std::uint64_t{services.alerts.firing_count()});

  if (const notify::Heartbeat& heartbeat = services.notifier.heartbeat(); heartbeat.enabled()) {
    const Metric failing{"edgestate_notify_heartbeat_failing",
                         "Whether the last heartbeat failed."};
    failing.begin(out);
    failing.sample(out, {}, std::int64_t{!heartbeat.error().empty()});
  }

  const std::vector<TargetStatus> targets = services.notifier.status();
  if (targets.empty()) {
    return;
  }
  const auto for_each_target = [&](const Metric& metric, auto figure_of) {
    metric.begin(out);
    for (const TargetStatus& target : targets) {
      metric.sample(out, {{"target", target.name}}, std::uint64_t{figure_of(target)});
    }
  };
  for_each_target({"edgestate_notify_failing", "Whether the last attempt at a target failed."},
                  [](const TargetStatus& target) { return !target.health.error.empty(); });
  for_each_target({"edgestate_notify_waiting", "Changes of alerts that a target is yet to hear."},
                  [](const TargetStatus& target) { return target.waiting; });
  for_each_target({"edgestate_notify_sent_total", "Notifications delivered."},
                  [](const TargetStatus& target) { return target.health.sent; });
  for_each_target({"edgestate_notify_failures_total", "Attempts that failed."},
                  [](const TargetStatus& target) { return target.health.failures; });
  for_each_target({"edgestate_notify_dropped_total", "Notifications given up on."},
                  [](const TargetStatus& target) { return target.health.dropped; });
}

}  // namespace edgestate::http
