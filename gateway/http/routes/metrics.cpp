#include <array>
#include <map>
#include <utility>

#include "gateway/core/dates.hpp"
#include "gateway/core/text.hpp"
#include "gateway/http/metrics_text.hpp"
#include "gateway/http/routes.hpp"
#include "gateway/http/routes/alerts.hpp"
#include "gateway/http/sliced_scan.hpp"

namespace edgestate::http {
namespace {

Number one_if(bool flag) {
  return std::int64_t{flag};
}

void append_figure(std::string& out, std::string_view name, std::string_view help, Number value) {
  const Metric metric{name, help};
  metric.begin(out);
  metric.sample(out, {}, value);
}

void append_process_figures(std::string& out, const Services& services) {
  const Metric build{"edgestate_build_info", "Always 1; the label holds the version."};
  build.begin(out);
  build.sample(out, {{"version", version()}}, one_if(true));
  append_figure(out, "edgestate_uptime_seconds", "Time since the gateway started.",
                in_seconds(boot_now() - services.started));
  append_figure(out, "edgestate_clock_synchronised", "Whether the date can be believed.",
                one_if(services.clock.synchronised));
}

void append_link_figures(std::string& out, const LinkStatus& link) {
  append_figure(out, "edgestate_mqtt_connected", "Whether it is connected and subscribed.",
                one_if(link.connected));
  append_figure(out, "edgestate_mqtt_reconnects_total", "Times it has connected again.",
                link.reconnects);
  append_figure(out, "edgestate_mqtt_blocked_seconds_total",
                "Time for which a full queue held the broker back.", in_seconds(link.blocked));
  const Metric dropped{"edgestate_mqtt_dropped_total", "Messages dropped from a full queue."};
  dropped.begin(out);
  dropped.sample(out, {{"direction", "incoming"}}, link.dropped_incoming);
  dropped.sample(out, {{"direction", "outgoing"}}, link.dropped_outgoing);
}

void append_ingest_figures(std::string& out, const IngestStats& ingest) {
  const Metric messages{"edgestate_messages_total", "MQTT messages, by what became of them."};
  messages.begin(out);
  messages.sample(out, {{"result", "applied"}}, ingest.applied);
  messages.sample(out, {{"result", "ignored"}}, ingest.ignored);
  messages.sample(out, {{"result", "rejected"}}, ingest.rejected);
  append_figure(out, "edgestate_distrusted_times_total",
                "Payload times that were replaced by the time of arrival.",
                ingest.distrusted_times);
  append_figure(out, "edgestate_late_readings_total",
                "Live readings that were dropped because their time was too old.",
                ingest.late_readings);

  // Sources can share a name, and a series must not appear twice.
  std::map<std::string_view, std::uint64_t> by_name;
  for (const SourceStats& source : ingest.sources) {
    by_name[source.name] += source.messages;
  }
  const Metric taken{"edgestate_source_messages_total", "Messages that each source has taken."};
  taken.begin(out);
  for (const auto& [name, count] : by_name) {
    taken.sample(out, {{"source", name}}, count);
  }
}

void append_store_figures(std::string& out, const StoreStats& store) {
  append_figure(out, "edgestate_store_devices", "Devices in the store.", store.devices);
  append_figure(out, "edgestate_store_used_bytes", "Memory that the store takes.",
                store.used_bytes);
  append_figure(out, "edgestate_store_max_bytes", "The store's cap.", store.max_bytes);
  append_figure(out, "edgestate_store_expired_total", "Readings that passed their TTL.",
                store.expired);
  append_figure(out, "edgestate_store_evicted_total", "Devices evicted to stay under a cap.",
                store.evicted);
}

void append_snapshot_figures(std::string& out, const SnapshotStatus& snapshot,
                             const ClockState& clock) {
  append_figure(out, "edgestate_snapshot_failing", "Whether snapshots fail.",
                one_if(snapshot.failure.has_value()));
  append_figure(out, "edgestate_snapshot_written_bytes_total", "Bytes written for snapshots.",
                snapshot.bytes_written);
  append_figure(out, "edgestate_snapshot_interval_seconds",
                "Time between snapshots, as the daily write limit stretches it.",
                in_seconds(snapshot.interval));
  if (snapshot.last) {
    append_figure(out, "edgestate_snapshot_last_timestamp_seconds",
                  "When the last snapshot finished.",
                  in_seconds(clock.to_wall(*snapshot.last).time_since_epoch()));
  }
}

void append_mirror_figures(std::string& out, const MirrorStatus& mirror) {
  append_figure(out, "edgestate_mirror_connected", "Whether every master is connected.",
                one_if(mirror.connected));
  append_figure(out, "edgestate_mirror_failing", "Whether a server is away or refuses writes.",
                one_if(!mirror.error.empty()));
  append_figure(out, "edgestate_mirror_lag_seconds", "How far behind the servers may be.",
                in_seconds(mirror.lag));
  append_figure(out, "edgestate_mirror_backlog_devices", "Devices that wait to be written.",
                mirror.backlog);
  append_figure(out, "edgestate_mirror_writes_total", "Writes and deletions of a device.",
                mirror.writes);
  append_figure(out, "edgestate_mirror_resyncs_total", "Full copies begun.", mirror.resyncs);
}

void append_group_figures(std::string& out, const std::vector<GroupStats>& groups) {
  const Metric devices{"edgestate_group_devices", "A group's devices, by status."};
  devices.begin(out);
  for (const GroupStats& group : groups) {
    devices.sample(out, {{"group", group.name}, {"status", "online"}}, group.online);
    devices.sample(out, {{"group", group.name}, {"status", "silent"}}, group.silent);
    devices.sample(out, {{"group", group.name}, {"status", "offline"}}, group.offline);
    devices.sample(out, {{"group", group.name}, {"status", "missing"}}, group.missing);
  }
  const Metric problems{"edgestate_group_problems", "A group's devices that need a person."};
  problems.begin(out);
  for (const GroupStats& group : groups) {
    problems.sample(out, {{"group", group.name}}, group.problems);
  }
  const Metric used{"edgestate_group_used_bytes", "Memory that a group's devices take."};
  used.begin(out);
  for (const GroupStats& group : groups) {
    used.sample(out, {{"group", group.name}}, group.used_bytes);
  }
}

struct DeviceMetric {
  Metric metric;
  void (*append)(std::string&, const Metric&, const DeviceView&, const ClockState&);
};

void append_up(std::string& out, const Metric& metric, const DeviceView& device,
               const ClockState& /*clock*/) {
  metric.sample(out, {{"device", device.id()}, {"group", device.group()}},
                one_if(device.presence().status == Status::online));
}

void append_problem(std::string& out, const Metric& metric, const DeviceView& device,
                    const ClockState& /*clock*/) {
  metric.sample(out, {{"device", device.id()}, {"group", device.group()}},
                one_if(device.problem()));
}

void append_info(std::string& out, const Metric& metric, const DeviceView& device,
                 const ClockState& /*clock*/) {
  if (const DeviceInfo info = device.info(); info != DeviceInfo{}) {
    metric.sample(out,
                  {{"device", device.id()},
                   {"group", device.group()},
                   {"name", info.name},
                   {"area", info.area},
                   {"model", info.model},
                   {"manufacturer", info.manufacturer},
                   {"power", info.power}},
                  one_if(true));
  }
}

void append_units(std::string& out, const Metric& metric, const DeviceView& device,
                  const ClockState& /*clock*/) {
  for (const auto& [field, unit] : device.description().units) {
    metric.sample(
        out, {{"device", device.id()}, {"group", device.group()}, {"field", field}, {"unit", unit}},
        one_if(true));
  }
}

void append_last_seen(std::string& out, const Metric& metric, const DeviceView& device,
                      const ClockState& clock) {
  if (const auto date = date_of(device.facts().last_heard, clock)) {
    metric.sample(out, {{"device", device.id()}, {"group", device.group()}},
                  in_seconds(date->time_since_epoch()));
  }
}

void append_readings(std::string& out, const Metric& metric, const DeviceView& device,
                     const ClockState& /*clock*/) {
  const std::string_view group = device.group();
  device.for_each_reading([&](const Reading& reading) {
    if (const auto sample = reading.fresh ? sample_of(reading.value) : std::nullopt) {
      metric.sample(out, {{"device", device.id()}, {"group", group}, {"field", reading.name}},
                    *sample);
    }
  });
}

constexpr std::array<DeviceMetric, 6> device_metrics{{
    {{"edgestate_device_up", "Whether the device is online."}, append_up},
    {{"edgestate_device_problem", "Whether the device needs a person."}, append_problem},
    {{"edgestate_device_info", "Always 1; the labels say what the device is."}, append_info},
    {{"edgestate_reading_info", "Always 1; the label holds the field's unit."}, append_units},
    {{"edgestate_device_last_seen_timestamp_seconds", "When the device was last heard from."},
     append_last_seen},
    {{"edgestate_reading", "A fresh reading. Stale ones are left out."}, append_readings},
}};

/// The format wants each metric's samples together, so the devices are walked once for each.
class MetricsStream : public BodyStream {
 public:
  MetricsStream(const Services& services, std::string_view group)
      : services_(services), group_(group) {}

  Next fill(std::string& out) override {
    if (!std::exchange(begun_, true)) {
      append_own_figures(out);
      return Next::more;
    }
    const DeviceMetric& current = device_metrics.at(finished_metrics_);
    if (!scan_) {
      current.metric.begin(out);
      scan_.emplace(services_.store);
    }
    const bool finished = scan_->step(out, [&](const DeviceView& device) {
      if (group_.empty() || device.group() == group_) {
        current.append(out, current.metric, device, services_.clock);
      }
      return true;
    });
    if (finished) {
      scan_.reset();
      ++finished_metrics_;
    }
    return finished_metrics_ == device_metrics.size() ? Next::done : Next::more;
  }

 private:
  void append_own_figures(std::string& out) const {
    append_process_figures(out, services_);
    append_link_figures(out, services_.link_status());
    append_ingest_figures(out, services_.ingest.stats());
    append_store_figures(out, services_.store.stats());
    append_snapshot_figures(out, services_.snapshots.status(), services_.clock);
    append_alert_figures(out, services_);
    if (services_.mirror) {
      append_mirror_figures(out, services_.mirror->status());
    }
    std::vector<GroupStats> groups = services_.store.groups();
    std::erase_if(groups,
                  [&](const GroupStats& group) { return !group_.empty() && group.name != group_; });
    append_group_figures(out, groups);
  }

  const Services& services_;
  std::string group_;
  bool begun_ = false;
  std::size_t finished_metrics_ = 0;
  std::optional<SlicedScan> scan_;
};

}  // namespace

void get_metrics(const Call& call) {
  const std::string_view group = call.request.parameter("group").value_or("");
  call.reply->send({.content_type = "text/plain; version=0.0.4; charset=utf-8",
                    .stream = std::make_unique<MetricsStream>(call.services, group)});
}

}  // namespace edgestate::http
