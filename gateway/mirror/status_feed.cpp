#include "gateway/mirror/status_feed.hpp"

#include <algorithm>
#include <utility>

#include <boost/container_hash/hash.hpp>

#include "gateway/core/dates.hpp"
#include "gateway/core/json_writer.hpp"
#include "gateway/mirror/device_write.hpp"

namespace edgestate::mirror {
namespace {

constexpr std::size_t status_backlog_bytes = std::size_t{512} << 10;
constexpr std::size_t devices_per_slice = 400;
constexpr Duration sweep_period = std::chrono::seconds{2};
constexpr Duration counting_period = std::chrono::seconds{1};
constexpr Duration status_retry_delay = std::chrono::seconds{2};

std::string signature_of(std::string_view gateway) {
  std::string signature = R"("gateway":)";
  append_json_string(signature, gateway);
  return signature + '}';
}

}  // namespace

StatusFeed::StatusFeed(Store& store, const ClockState& clock, std::string gateway, Duration key_ttl,
                       BootTime now, std::uint64_t seed)
    : store_(store),
      clock_(clock),
      gateway_(std::move(gateway)),
      signature_(signature_of(gateway_)),
      key_ttl_(key_ttl),
      backlog_(status_backlog_bytes),
      sent_(seed),
      next_sweep_(now + sweep_period) {
  resync(now);
  store_.add_listener(*this);
}

StatusFeed::~StatusFeed() {
  store_.remove_listener(*this);
}

// Changes

void StatusFeed::on_update(const DeviceView& device, std::span<const FieldChange> /*fields*/) {
  note_if_changed(device);
}

void StatusFeed::on_status(const DeviceView& device) {
  note_if_changed(device);
}

void StatusFeed::on_problem(const DeviceView& device) {
  note_if_changed(device);
}

void StatusFeed::on_rename(std::string_view /*from*/, const DeviceView& device) {
  note_if_changed(device);
}

void StatusFeed::on_remove(const DeviceView& device, Removal /*cause*/) {
  if (sent_.holds(device.id())) {
    sent_.forget(device.id());
    note(device.id(), device.now());
  }
}

void StatusFeed::on_bridge(std::string_view /*bridge*/, bool /*online*/, BootTime /*now*/) {
  sweep_.request();
}

void StatusFeed::on_broker(bool /*connected*/, BootTime /*now*/) {
  sweep_.request();
}

void StatusFeed::on_reassessed(BootTime now) {
  // New settings may have unlisted a device that was only expected, which a sweep cannot visit.
  resync(now);
}

void StatusFeed::note(std::string_view device, BootTime now) {
  if (!backlog_.note(device, now, [](Change& /*change*/) {})) {
    resync(now);
  }
}

void StatusFeed::note_if_changed(const DeviceView& device) {
  if (sent_.digest_of(device.id()) != digest_of(device)) {
    // Where the backlog is full, the sweep finds the change.
    if (!backlog_.note(device.id(), device.now(), [](Change& /*change*/) {})) {
      sweep_.request();
    }
  }
}

void StatusFeed::resync(BootTime now) {
  behind_since_ = behind_since_.value_or(now);
  retry_at_.reset();
  ++resyncs_;
  sweep_.request();
  cursor_ = "0";
}

// Filling a job

void StatusFeed::fill(StatusJob& job, BootTime now) {
  if (!reachable_ || (retry_at_ && now < *retry_at_)) {
    return;
  }
  if (retry_at_) {
    resync(now);
  }
  if (now >= next_sweep_ && !behind_since_ && !sweep_.running()) {
    next_sweep_ = now + sweep_period;
    sweep_.request();
  }
  Write entries = changed_entries(now);
  out_changes_ = entries.fields.size() + entries.removed.size();
  if (out_changes_ > 0) {
    job.writes.push_back(std::move(entries));
  }
  if (cursor_ && !sweep_.running()) {
    job.cursor = cursor_;
    asked_in_ = resyncs_;
  }
  // The deletions that the listing found may still be waiting.
  const bool is_caught_up = !cursor_ && backlog_.oldest().value_or(BootTime::max()) > listed_at_;
  if (behind_since_ && is_caught_up) {
    behind_since_.reset();
    next_renewal_ = now;
  }
  if (!behind_since_) {
    add_gateway_key(job, now);
  }
}

Write StatusFeed::changed_entries(BootTime now) {
  Write write{.target = Target::statuses};
  for (std::size_t taken = 0; taken < devices_per_slice && !backlog_.empty(); ++taken) {
    Change change = backlog_.take_oldest();
    if (const auto device = store_.find(change.device, now, Scope::listed)) {
      add_if_changed(write, *device);
    } else {
      sent_.forget(change.device);
      write.removed.push_back(std::move(change.device));
    }
  }
  std::size_t visited = 0;
  sweep_.advance(store_, now, [&](const DeviceView& device) {
    add_if_changed(write, device);
    return ++visited < devices_per_slice;
  });
  return write;
}

void StatusFeed::add_if_changed(Write& write, const DeviceView& device) {
  const std::uint32_t digest = digest_of(device);
  if (sent_.digest_of(device.id()) != digest) {
    sent_.claim(device.id(), digest);
    write.fields.push_back({.name = std::string(device.id()), .json = entry_of(device)});
  }
}

void StatusFeed::add_gateway_key(StatusJob& job, BootTime now) {
  const bool is_due = now >= next_renewal_;
  if (!is_due && now < next_count_) {
    return;
  }
  next_count_ = now + counting_period;
  std::string current = counts();
  if (!is_due && current == sent_counts_) {
    return;
  }
  sent_counts_ = std::move(current);
  next_renewal_ = now + renewal_period(key_ttl_);
  job.writes.push_back({.target = Target::gateway,
                        .device = gateway_,
                        .fields = {{.json = sent_counts_, .deadline = now + key_ttl_}}});
  add_audit(job, now);
}

void StatusFeed::add_audit(StatusJob& job, BootTime now) {
  if (!audit_.running()) {
    audit_.request();
  }
  audit_.advance(store_, now, [&](const DeviceView& device) {
    if (sent_.holds(device.id())) {
      job.writes.push_back({.target = Target::statuses,
                            .fields = {{.name = std::string(device.id())}},
                            .is_audit = true});
    }
    return false;
  });
}

// Taking a job back

void StatusFeed::settle(const StatusJob& job, const Report& report, BootTime now) {
  reachable_ = report.health.reachable;
  out_changes_ = 0;
  const auto any_is = [&job](Result result) {
    return std::ranges::count(job.writes, result, &Write::result) > 0;
  };
  if (!job.refusal.empty()) {
    refusal_ = job.refusal;
  }

  const bool failed = any_is(Result::failed) || (job.cursor && !job.page);
  if (failed && !report.renewed) {
    behind_since_ = behind_since_.value_or(now);
    retry_at_ = now + status_retry_delay;
  } else if (report.renewed || any_is(Result::differs)) {
    resync(now);
  } else if (job.page && asked_in_ == resyncs_) {
    settle_page(*job.page, now);
  }

  // Only a write of the gateway's key clears the refusal. An ACL may refuse that key alone, and
  // resyncs then still succeed.
  const auto is_written_key = [](const Write& write) {
    return write.target == Target::gateway && write.result == Result::done;
  };
  if (!retry_at_ && std::ranges::any_of(job.writes, is_written_key)) {
    refusal_.clear();
  }
}

void StatusFeed::settle_page(const StatusPage& page, BootTime now) {
  cursor_ = page.next_cursor == "0" ? std::nullopt : std::optional(page.next_cursor);
  listed_at_ = now;
  for (const auto& [device, entry] : page.entries) {
    if (entry.ends_with(signature_) && !store_.find(device, now, Scope::listed)) {
      note(device, now);
    }
  }
}

void StatusFeed::add_to(MirrorStatus& figures, BootTime now) const {
  figures.synced = figures.synced && !behind_since_ && refusal_.empty();
  figures.lag = std::max(figures.lag, now - behind_since_.value_or(now));
  figures.backlog = std::max<std::uint64_t>(figures.backlog, backlog_.size() + out_changes_);
  if (figures.error.empty()) {
    figures.error = refusal_;
  }
}

// What is written

std::uint32_t StatusFeed::digest_of(const DeviceView& device) const {
  const Presence presence = device.presence();
  const WallTime since = date_of(device.since(), clock_).value_or(WallTime{});
  std::size_t digest = resyncs_;
  boost::hash_combine(digest, presence.status);
  boost::hash_combine(digest, presence.reason);
  boost::hash_combine(digest, device.problem());
  boost::hash_combine(digest, since.time_since_epoch().count());
  return static_cast<std::uint32_t>(digest);
}

std::string StatusFeed::entry_of(const DeviceView& device) const {
  const Presence presence = device.presence();
  std::string entry;
  JsonWriter json(entry);
  json.begin_object();
  json.member("status", name_of(presence.status));
  json.member_or_null("reason", name_of(presence.reason));
  json.member("since", date_of(device.since(), clock_));
  json.member("problem", device.problem());
  return entry + ',' + signature_;
}

std::string StatusFeed::counts() const {
  std::uint64_t devices = 0;
  std::uint64_t problems = 0;
  for (const GroupStats& group : store_.groups()) {
    devices += group.devices;
    problems += group.problems;
  }
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.member("devices", devices);
  json.member("problems", problems);
  json.end_object();
  return text;
}

}  // namespace edgestate::mirror
