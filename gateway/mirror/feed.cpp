#include "gateway/mirror/feed.hpp"

#include <algorithm>
#include <utility>

#include "gateway/mirror/device_write.hpp"

namespace edgestate::mirror {
namespace {

// Effort is counted in readings; a slice of it takes a fraction of a millisecond.
constexpr std::size_t slice_effort = 1500;
constexpr std::size_t device_effort = 4;
constexpr std::size_t bytes_per_effort = 256;

constexpr Duration first_retry_delay = std::chrono::seconds{1};
constexpr Duration last_retry_delay = std::chrono::seconds{8};
constexpr Duration ageing_period = std::chrono::minutes{30};

constexpr Duration audit_period = std::chrono::seconds{1};
// A server that evicts keys fails every audit, and must not be rewritten without a pause.
constexpr Duration pause_after_failed_audit = std::chrono::seconds{10};
constexpr std::size_t audit_size = 2;

Change whole_change() {
  Change change;
  change.make_whole();
  return change;
}

}  // namespace

Feed::Feed(Store& store, Duration while_online_ttl, BootTime now, std::uint64_t seed)
    : store_(store),
      while_online_ttl_(while_online_ttl),
      ledger_(seed),
      next_ageing_(now + ageing_period),
      next_audit_(now),
      behind_since_(now),
      retry_delay_(first_retry_delay) {
  store_.scan("", now, Scope::listed, [this](const DeviceView& device) {
    if (device.presence().status != Status::missing) {
      ledger_.claim(device.id());
    }
    return true;
  });
  resync(now);
  store_.add_listener(*this);
}

Feed::~Feed() {
  store_.remove_listener(*this);
}

// Changes

template <typename Edit>
bool Feed::note(std::string_view device, BootTime now, const Edit& edit) {
  const bool noted = backlog_.note(device, now, edit);
  if (!noted) {
    resync(now);
  }
  return noted;
}

bool Feed::note_whole(std::string_view device, BootTime now) {
  return note(device, now, [](Change& change) { change.make_whole(); });
}

void Feed::on_update(const DeviceView& device, std::span<const FieldChange> fields) {
  note(device.id(), device.now(), [fields](Change& change) {
    for (const FieldChange& field : fields) {
      if (field.value) {
        change.touch(field.name);
      } else {
        change.remove(field.name);
      }
    }
  });
}

void Feed::on_expire(const DeviceView& device, std::span<const std::string> fields) {
  note(device.id(), device.now(), [fields](Change& change) {
    for (const std::string& field : fields) {
      change.touch(field);
    }
  });
}

void Feed::on_status(const DeviceView& device) {
  on_update(device, {});
}

void Feed::on_rename(std::string_view /*from*/, const DeviceView& device) {
  note_whole(device.id(), device.now());
}

void Feed::on_remove(const DeviceView& device, Removal /*cause*/) {
  if (ledger_.holds(device.id()) && !note_whole(device.id(), device.now())) {
    ledger_.retire(device.id());
  }
}

void Feed::on_bridge(std::string_view /*bridge*/, bool /*online*/, BootTime /*now*/) {
  recheck_.request();
}

void Feed::on_broker(bool /*connected*/, BootTime /*now*/) {
  recheck_.request();
}

void Feed::on_reassessed(BootTime now) {
  resync(now);
}

// Falling behind, and catching up

void Feed::fall_behind(BootTime now) {
  behind_since_ = behind_since_.value_or(now);
}

void Feed::resync(BootTime now) {
  fall_behind(now);
  resyncs_ += resync_.running() ? 0 : 1;
  resync_.request();
  listing_ = Listing::first_page;
  retry_at_.reset();
}

void Feed::retry_later(BootTime now) {
  fall_behind(out_since_.value_or(now));
  retry_at_ = now + retry_delay_;
}

void Feed::notice_if_synced() {
  if (health_.connected && !resync_.running() && !retry_at_ && listing_ == Listing::none) {
    behind_since_.reset();
    retry_delay_ = first_retry_delay;
    refusal_.clear();
  }
}

// Filling a job

bool Feed::fill(Job& job, BootTime now) {
  if (!health_.reachable) {
    return false;
  }
  start_what_is_due(now);
  drain_backlog(job, now);
  advance_passes(job, now);
  if (!behind_since_ && now >= next_audit_) {
    audit(job, now);
  }
  const bool has_more =
      !backlog_.empty() || resync_.running() || recheck_.running() || renewal_.running();
  if (has_more && job.bytes < full_job_bytes) {
    return true;
  }
  pressed_ = has_more;
  ask_for_listing(job);
  if (job.empty()) {
    notice_if_synced();
  }
  return false;
}

void Feed::start_what_is_due(BootTime now) {
  if (retry_at_ && now >= *retry_at_ && health_.connected) {
    retry_delay_ = std::min(2 * retry_delay_, last_retry_delay);
    resync(now);
  }
  if (next_renewal_ && now >= *next_renewal_) {
    next_renewal_.reset();
    renewal_.request();
  }
  if (behind_since_) {
    next_ageing_ = now + ageing_period;
  } else if (now >= next_ageing_) {
    next_ageing_ = now + ageing_period;
    ledger_.age();
  }
}

void Feed::drain_backlog(Job& job, BootTime now) {
  for (std::size_t effort = 0; effort < slice_effort && !backlog_.empty();) {
    Change change = backlog_.take_oldest();
    out_since_ = out_since_.value_or(change.since);
    const std::size_t writes_before = job.writes.size();
    if (const auto device = store_.find(change.device, now, Scope::stored)) {
      effort += add_write(job, *device, std::move(change));
    } else {
      effort += add_deletion(job, change.device, change.orphan);
    }
    out_changes_ += job.writes.size() - writes_before;
  }
  if (out_changes_ == 0) {
    out_since_.reset();
  }
}

void Feed::advance_passes(Job& job, BootTime now) {
  // A device in the backlog is left to its own write, which alone knows what has changed.
  const auto advance = [&](Pass& pass, const auto& visit) {
    std::size_t effort = 0;
    pass.advance(store_, now, [&](const DeviceView& device) {
      effort += 1 + visit(device, backlog_.contains(device.id()));
      return effort < slice_effort;
    });
  };
  advance(resync_, [&](const DeviceView& device, bool is_waiting) -> std::size_t {
    if (is_waiting) {
      note_whole(device.id(), now);
      return 0;
    }
    return add_write(job, device, whole_change());
  });
  const auto write_where = [&](Pass& pass, const auto& calls_for_write) {
    advance(pass, [&](const DeviceView& device, bool is_waiting) {
      std::size_t effort = 0;
      bool is_due = false;
      device.for_each_reading([&](const Reading& reading) {
        ++effort;
        is_due = is_due || calls_for_write(reading);
      });
      return effort + (is_due && !is_waiting ? add_write(job, device, {}) : 0);
    });
  };
  write_where(recheck_, [](const Reading& reading) { return follows_status(reading.ttl); });
  write_where(renewal_, [](const Reading& reading) {
    return reading.fresh && reading.ttl.is_while_online();
  });
}

void Feed::audit(Job& job, BootTime now) {
  next_audit_ = now + audit_period;
  if (!audit_.running()) {
    audit_.request();
  }
  const std::size_t first = job.writes.size();
  std::size_t effort = 0;
  audit_.advance(store_, now, [&](const DeviceView& device) {
    ++effort;
    if (ledger_.holds(device.id()) && !backlog_.contains(device.id())) {
      effort += add_write(job, device, {});
    }
    return effort < slice_effort && job.writes.size() < first + audit_size;
  });
  for (Write& write : std::span(job.writes).subspan(first)) {
    // A reading that is about to expire may be gone with good reason.
    write.is_audit = !write.whole && write.earliest > now + audit_period;
    if (write.is_audit) {
      write.fields.clear();
    }
  }
}

void Feed::ask_for_listing(Job& job) {
  if (listing_ == Listing::none || resync_.running()) {
    return;
  }
  if (!ledger_.any_retired()) {
    listing_ = Listing::none;
  } else if (health_.connected && backlog_.bytes() < most_backlog_bytes / 2) {
    job.listing = std::exchange(listing_, Listing::next_page);
  }
}

std::size_t Feed::add_write(Job& job, const DeviceView& device, Change change) {
  // While the server may hold an old value, a partial write could prolong that value's life.
  const std::optional<std::uint32_t> last_layout = ledger_.digest_of(device.id());
  if (behind_since_ || !last_layout) {
    change.make_whole();
  }
  DeviceWrite made = make_write(device, change, while_online_ttl_);
  if (!made.write.whole && made.layout != last_layout) {
    made = make_write(device, whole_change(), while_online_ttl_);
  }
  if (made.write.length == 0) {
    return made.readings + add_deletion(job, device.id(), change.orphan);
  }
  ledger_.claim(device.id(), made.layout);
  if (made.needs_renewal && !next_renewal_) {
    next_renewal_ = device.now() + renewal_period(while_online_ttl_);
  }
  const std::size_t bytes = bytes_of(made.write);
  job.bytes += bytes;
  job.writes.push_back(std::move(made.write));
  return device_effort + made.readings + bytes / bytes_per_effort;
}

std::size_t Feed::add_deletion(Job& job, std::string_view device, bool orphan) {
  const bool is_held = ledger_.holds(device);
  if (is_held) {
    ledger_.retire(device);
  }
  if (is_held || orphan) {
    job.writes.push_back({.device = std::string(device), .whole = true});
    job.bytes += bytes_of(job.writes.back());
  }
  return device_effort;
}

// Taking a job back

void Feed::settle(const Job& job, BootTime now) {
  const Report& report = job.report;
  health_ = report.health;
  if (!report.refusal.empty()) {
    refusal_ = report.refusal;
  }
  settle_writes(job, now);
  if (job.listing != Listing::none) {
    settle_listing(report, now);
  }
  if (!health_.connected) {
    fall_behind(now);
  }
  // Last, as the resync that it starts also makes up for what failed in this job.
  if (report.renewed) {
    resync(now);
  }
  out_since_.reset();
  out_changes_ = 0;
  notice_if_synced();
}

void Feed::settle_writes(const Job& job, BootTime now) {
  std::size_t failed_audits = 0;
  for (const Write& write : job.writes) {
    switch (write.result) {
      case Result::done:
        writes_ += write.is_audit ? 0 : 1;
        break;
      case Result::differs:
        failed_audits += write.is_audit ? 1 : 0;
        note(write.device, out_since_.value_or(now), [&write](Change& change) {
          change.make_whole();
          change.orphan = change.orphan || write.length == 0;
        });
        break;
      case Result::failed:
        retry_later(now);
        break;
    }
  }
  // A single failed audit is repaired by the rewrite noted above. More suggest an emptied server.
  if (failed_audits > 1) {
    next_audit_ = now + pause_after_failed_audit;
    resync(now);
  }
}

void Feed::settle_listing(const Report& report, BootTime now) {
  if (report.listing_failed) {
    retry_later(now);
  }
  if ((report.listing_ended || report.listing_failed) && listing_ == Listing::next_page) {
    listing_ = Listing::none;
  }
  for (const std::string& device : report.listed) {
    if (ledger_.is_retired(device)) {
      note(device, now, [](Change& change) { change.orphan = true; });
    }
  }
}

// Figures

bool Feed::is_pressed() const {
  return health_.reachable &&
         (pressed_ || resync_.running() || (health_.connected && listing_ != Listing::none));
}

MirrorStatus Feed::status(BootTime now) const {
  const BootTime oldest = std::min({behind_since_.value_or(now), out_since_.value_or(now),
                                    backlog_.oldest().value_or(now), now});
  const std::uint64_t devices = store_.stats().devices;
  const std::uint64_t to_resync = retry_at_ ? devices : resync_.remaining(devices);
  return {.connected = health_.connected,
          .synced = !behind_since_,
          .lag = now - oldest,
          .backlog = std::max<std::uint64_t>(backlog_.size() + out_changes_, to_resync),
          .writes = writes_,
          .resyncs = resyncs_,
          .field_ttls = health_.field_ttls,
          .error = health_.problem.empty() ? refusal_ : health_.problem};
}

}  // namespace edgestate::mirror
