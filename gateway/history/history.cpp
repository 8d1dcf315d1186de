#include "gateway/history/history.hpp"

#include <algorithm>
#include <memory>
#include <utility>

namespace edgestate {
namespace {

constexpr std::string_view timeline_records = "history";
constexpr std::string_view rename_records = "renames";
constexpr std::string_view arrival_records = "arrivals";
constexpr unsigned devices_in_sweep_slice = 128;

/// With more fields than this, the disk would hold less than about a week of each.
std::size_t fields_with_buckets(std::uint64_t max_disk) {
  constexpr std::uint64_t week_of_field = 16 << 10;
  return static_cast<std::size_t>(std::clamp<std::uint64_t>(max_disk / week_of_field, 1024, 32768));
}

}  // namespace

History::Saved::Saved(const Store& store, history::Archive opened, Records& first_seen,
                      std::size_t most_fields, BootTime now)
    : archive(std::move(opened)),
      outages(store, archive, now),
      arrivals(first_seen),
      buckets(archive, most_fields, now) {}

History::History(Store& store, const ClockState& clock, Persistence& persistence,
                 HistoryOptions options, const std::optional<LastRun>& last_run, BootTime now,
                 std::uint64_t seed)
    : store_(store),
      clock_(clock),
      persistence_(persistence),
      options_(options),
      recent_(options.max_memory, seed) {
  persistence.streams().set_max_bytes(options.max_disk);
  Records& timeline = persistence.records(timeline_records);
  if (options.max_disk == 0) {
    history::Timeline::forget(timeline);
  } else {
    const auto renames = std::make_shared<history::Renames>();
    renames->load(persistence.records(rename_records));
    saved_.emplace(store,
                   history::Archive{.streams = persistence.streams(),
                                    .timeline = {timeline, clock, last_run, now},
                                    .renames = renames},
                   persistence.records(arrival_records), fields_with_buckets(options.max_disk),
                   now);
    saved_->archive.oldest = saved_->archive.timeline.expire(options_.keep, now);
    begin_quarter(now);
  }
  store_.add_listener(*this);
}

History::~History() {
  store_.remove_listener(*this);
}

bool History::step(BootTime now) {
  const bool more_to_save = saved_ && step_saved(now);
  return step_sweep(now) || more_to_save;
}

bool History::step_saved(BootTime now) {
  history::Timeline& timeline = saved_->archive.timeline;
  if (timeline.has_stepped(clock_, now)) {
    saved_->buckets.finish(now);
    timeline.follow(clock_, now);
    saved_->buckets.restart(now);
    next_quarter_ = saved_->buckets.quarter_of(now) + history::bucket_length;
  } else {
    timeline.follow(clock_, now);
  }
  saved_->archive.oldest = timeline.expire(options_.keep, now);
  if (const auto due = saved_->outages.broker_due(); due && now >= *due) {
    saved_->outages.set_broker(false, now);
  }
  if (now >= next_quarter_) {
    begin_quarter(now);
  }
  return saved_->buckets.step(now);
}

// Housekeeping. It runs when the buckets are saved, so that all of it goes into one disk write.
void History::begin_quarter(BootTime now) {
  history::Archive& archive = saved_->archive;
  archive.timeline.save(now);
  archive.streams.drop_before(archive.oldest);
  saved_->arrivals.drop_before(archive.oldest);
  saved_->outages.review_bridges(now);
  // The store does not tell when a muted device's time to be heard runs out.
  sweep_wanted_ = true;
  next_quarter_ = saved_->buckets.quarter_of(now) + history::bucket_length;
}

bool History::step_sweep(BootTime now) {
  if (!swept_ && std::exchange(sweep_wanted_, false)) {
    swept_.emplace();
  }
  if (!swept_) {
    return false;
  }
  unsigned visited = 0;
  std::optional<std::string> last;
  store_.scan(*swept_, now, Scope::listed, [&](const DeviceView& device) {
    review(device);
    if (++visited == devices_in_sweep_slice) {
      last = device.id();
    }
    return !last;
  });
  swept_ = std::move(last);
  return swept_ || sweep_wanted_;
}

BootTime History::next_due() const {
  if (swept_ || sweep_wanted_) {
    return BootTime::min();
  }
  const auto broker_due = saved_ ? saved_->outages.broker_due() : std::nullopt;
  return std::min(next_quarter_, broker_due.value_or(BootTime::max()));
}

void History::finish(BootTime now) {
  if (saved_) {
    step_saved(now);
    saved_->buckets.finish(now);
    saved_->archive.timeline.save(now);
  }
}

void History::list_outages(history::OutageFilter filter,
                           std::function<void(history::OutagePage)> done) {
  if (saved_) {
    history::list_outages(saved_->archive, std::move(filter), std::move(done));
  } else {
    done({});
  }
}

void History::read_downtimes(history::Downtimes::Span window, history::Downtimes::Done done) {
  if (saved_) {
    history::Downtimes::read(saved_->archive, window, std::move(done));
  } else {
    done(std::make_shared<history::Downtimes>(), std::nullopt);
  }
}

std::optional<history::Uptime> History::uptime_of(const DeviceView& device,
                                                  const history::Downtimes& downtimes) const {
  return saved_ ? downtimes.uptime_of(device, saved_->arrivals) : std::nullopt;
}

bool History::follow(const DeviceView& device, std::string_view field) {
  return saved_ && saved_->buckets.follow(device, field);
}

void History::read_buckets(history::BucketQuery query, BootTime now,
                           std::function<void(history::BucketList)> done) {
  if (saved_) {
    history::BucketList unsaved = saved_->buckets.unsaved(query.device, query.field, now);
    history::read_buckets(saved_->archive, std::move(query), std::move(unsaved), std::move(done));
  } else {
    done({});
  }
}

void History::review(const DeviceView& device) {
  on_update(device, {});
  if (saved_) {
    saved_->outages.review(device);
  }
}

void History::on_add(const DeviceView& device) {
  if (saved_) {
    // An expected device already has an outage for being missing, so its uptime starts earlier.
    if (!saved_->outages.is_open(device.id())) {
      saved_->arrivals.add(device.id(), saved_->archive.timeline.saved(device.now()));
    }
    saved_->outages.review(device);
  }
}

void History::on_update(const DeviceView& device, std::span<const FieldChange> fields) {
  recent_.update(device, fields);
  if (saved_) {
    saved_->buckets.update(device, fields);
  }
}

void History::on_expire(const DeviceView& device, std::span<const std::string> /*fields*/) {
  on_update(device, {});
}

void History::on_rename(std::string_view from, const DeviceView& device) {
  recent_.rename(from, device);
  if (!saved_) {
    return;
  }
  history::Archive& archive = saved_->archive;
  const auto renames = std::make_shared<history::Renames>(*archive.renames);
  // What was saved in this very millisecond still has the old id.
  renames->add(persistence_.records(rename_records), from, device.id(),
               archive.timeline.saved(device.now()) + Duration{1});
  // End any outage that the new id had while it was expected but missing.
  saved_->outages.remove(device, Removal::renamed);
  archive.renames = renames;
  saved_->outages.rename(from, device.id());
  saved_->arrivals.rename(from, device.id());
  saved_->buckets.rename(from, device.id());
}

void History::on_remove(const DeviceView& device, Removal cause) {
  recent_.remove(device);
  if (saved_) {
    saved_->outages.remove(device, cause);
    saved_->arrivals.remove(device.id());
    saved_->buckets.remove(device);
  }
}

void History::on_bridge(std::string_view bridge, bool online, BootTime now) {
  sweep_wanted_ = true;
  if (saved_) {
    saved_->outages.set_bridge(bridge, online, now);
  }
}

void History::on_broker(bool connected, BootTime now) {
  sweep_wanted_ = true;
  if (saved_) {
    saved_->outages.set_broker(connected, now);
  }
}

}  // namespace edgestate
