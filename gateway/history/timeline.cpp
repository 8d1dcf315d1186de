#include "gateway/history/timeline.hpp"

#include <simdjson.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <span>
#include <utility>

#include "gateway/core/json_writer.hpp"

namespace edgestate::history {
namespace {

constexpr std::string_view timeline_key = "timeline";
constexpr std::size_t most_eras = 64;
/// A smaller difference is only the jitter of reading two clocks, and not a step.
constexpr Duration least_step{100};
/// The furthest that saved dates jump ahead to follow an unsynchronised clock. They can never go
/// back, so a wrong jump would be permanent.
constexpr Duration longest_untrusted_skip = std::chrono::days{1};

Duration milliseconds_in(simdjson::dom::element number) {
  return Duration{std::int64_t(number)};
}

}  // namespace

Dates::Dates(std::vector<Era> eras) : eras_(std::move(eras)) {
  for (std::size_t i = eras_.size() - 1; i > 0; --i) {
    Era& earlier = eras_[i - 1];
    earlier.correction =
        std::min(earlier.correction, eras_[i].start + eras_[i].correction - earlier.end);
  }
}

WallTime Dates::shown(WallTime saved) const {
  const auto next =
      std::ranges::upper_bound(eras_.begin() + 1, eras_.end(), saved, {}, &Era::start);
  const WallTime date = saved + std::prev(next)->correction;
  return next == eras_.end() ? date : std::min(date, next->start + next->correction);
}

WallTime Dates::saved(WallTime shown) const {
  const auto next =
      std::ranges::upper_bound(eras_.begin() + 1, eras_.end(), shown, {},
                               [](const Era& era) { return era.start + era.correction; });
  const WallTime date = shown - std::prev(next)->correction;
  return next == eras_.end() ? date : std::min(date, next->start - Duration{1});
}

Timeline::Timeline(Records& records, const ClockState& clock,
                   const std::optional<LastRun>& last_run, BootTime now)
    : records_(records) {
  if (load()) {
    WallTime& stop = eras_.back().end;
    if (last_run && last_run->clock.boot_id == boot_id_) {
      stop = std::max(stop, WallTime{last_run->active_at.time_since_epoch() + offset_});
    }
    last_stop_ = stop;
    if (clock.boot_id != boot_id_ || boot_id_.empty()) {
      begin_boot(clock, now);
    }
  } else {
    boot_id_ = clock.boot_id;
    offset_ = clock.wall_offset;
    horizon_ = clock.to_wall(now);
    eras_ = {{.start = horizon_, .end = horizon_}};
  }
  follow(clock, now);
  save(now);
}

void Timeline::forget(Records& records) {
  records.erase(timeline_key);
}

bool Timeline::load() {
  const auto text = records_.find(timeline_key);
  if (!text) {
    return false;
  }
  try {
    simdjson::dom::parser parser;
    const simdjson::dom::element record = parser.parse(text->data(), text->size());
    for (const simdjson::dom::element era : simdjson::dom::array(record["eras"])) {
      eras_.push_back({WallTime{milliseconds_in(era.at(0))}, WallTime{milliseconds_in(era.at(1))},
                       milliseconds_in(era.at(2))});
    }
    boot_id_ = std::string_view(record["boot"]);
    offset_ = milliseconds_in(record["offset"]);
    horizon_ = WallTime{milliseconds_in(record["horizon"])};
    const bool trusted(record["trusted"]);
    const auto count = static_cast<std::size_t>(std::uint64_t(record["eras_of_boot"]));
    if (count >= 1 && count <= eras_.size()) {
      eras_of_boot_ = count;
      trusted_ = trusted;
      return true;
    }
  } catch (const simdjson::simdjson_error& error) {
    spdlog::warn("the history's record of the clock is damaged, and starts anew: {}", error.what());
  }
  return false;
}

void Timeline::begin_boot(const ClockState& clock, BootTime now) {
  // A boot that never learnt the date must not push back the dates of those before it.
  if (!trusted_ && eras_of_boot_ < eras_.size()) {
    const std::span last_boot = std::span(eras_).last(eras_of_boot_);
    const Era& before = eras_[eras_.size() - eras_of_boot_ - 1];
    const Duration overlap =
        before.end + before.correction - (last_boot.front().start + last_boot.front().correction);
    for (Era& era : last_boot) {
      era.correction += std::max(overlap, Duration{});
    }
  }
  const WallTime start = eras_.back().end + Duration{1};
  eras_.push_back({start, start, clock.to_wall(now) - start});
  offset_ = start.time_since_epoch() - now.time_since_epoch();
  boot_id_ = clock.boot_id;
  eras_of_boot_ = 1;
  trusted_ = false;
}

bool Timeline::has_stepped(const ClockState& clock, BootTime now) const {
  return std::chrono::abs(clock.to_wall(now) - shown(now)) >= least_step;
}

void Timeline::follow(const ClockState& clock, BootTime now) {
  const Duration step = clock.to_wall(now) - shown(now);
  const bool stepped = has_stepped(clock, now);
  const bool learnt_date = clock.synchronised && !trusted_;
  const bool boot_begins =
      eras_.back().start.time_since_epoch() == now.time_since_epoch() + offset_;
  if (!stepped && !learnt_date && !boot_begins) {
    return;
  }
  for (Era& era : std::span(eras_).last(eras_of_boot_)) {
    era.correction += stepped ? step : Duration{};
  }
  const Duration lag = eras_.back().correction;
  if (lag > Duration{} && (learnt_date || lag <= longest_untrusted_skip)) {
    skip_to_shown_date(now);
  }
  trusted_ = trusted_ || clock.synchronised;
  save(now);
}

// Starts an era whose saved dates equal the shown ones. The file's SQL views apply no corrections,
// so this makes them show true dates from here on.
void Timeline::skip_to_shown_date(BootTime now) {
  const WallTime date = shown(now);
  eras_.back().end = date - eras_.back().correction;
  eras_.push_back({.start = date, .end = date});
  ++eras_of_boot_;
  offset_ = date.time_since_epoch() - now.time_since_epoch();
}

void Timeline::save(BootTime now) {
  eras_.back().end = std::max(eras_.back().end, WallTime{now.time_since_epoch() + offset_});
  while (eras_.size() > most_eras) {
    eras_[1].start = eras_[0].start;
    eras_.erase(eras_.begin());
  }
  eras_of_boot_ = std::min(eras_of_boot_, eras_.size());
  dates_ = Dates(eras_);

  std::string record;
  JsonWriter json(record);
  json.begin_object();
  json.member("boot", boot_id_);
  json.member("offset", offset_.count());
  json.member("trusted", trusted_);
  json.member("horizon", horizon_.time_since_epoch().count());
  json.member("eras_of_boot", std::uint64_t{eras_of_boot_});
  json.begin_array("eras");
  for (const Era& era : eras_) {
    json.begin_array();
    json.value(era.start.time_since_epoch().count());
    json.value(era.end.time_since_epoch().count());
    json.value(era.correction.count());
    json.end_array();
  }
  json.end_array();
  json.end_object();
  records_.put(timeline_key, std::move(record));
}

WallTime Timeline::expire(Duration keep, BootTime now) {
  const WallTime oldest = std::min(saved(now) - keep, saved(now - keep));
  horizon_ = std::max(horizon_, oldest);
  return oldest;
}

WallTime Timeline::shown(BootTime at) const {
  return WallTime{at.time_since_epoch() + offset_ + eras_.back().correction};
}

WallTime Timeline::saved(Moment moment) const {
  if (moment.kind() != Moment::Kind::dated) {
    return saved(moment.boot_time());
  }
  // A dated moment is from an earlier boot, so it takes that boot's correction, not this one's.
  const std::size_t earlier = eras_.size() - eras_of_boot_;
  return earlier == 0 ? moment.wall_time() : moment.wall_time() - eras_[earlier - 1].correction;
}

}  // namespace edgestate::history
