#include "gateway/alerts/tracker.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "gateway/alerts/alert_options.hpp"

namespace edgestate::alerts {
namespace {

constexpr std::string_view alert_key_stem = "alert/";

std::string record_key(const Alert& alert) {
  return std::string(alert_key_stem) + alert.id;
}

}  // namespace

Tracker::Tracker(Persistence& persistence, const ClockState& clock, BootTime now)
    : persistence_(persistence), records_(persistence.records(record_kind)), clock_(clock) {
  records_.for_each([&](std::string_view key, std::string_view record) {
    const SharedAlert alert = key.starts_with(alert_key_stem) ? from_record(record) : nullptr;
    if (!alert) {
      return;
    }
    const Subject subject{alert->device, alert->rule, alert->field};
    if (tracks_.emplace(subject, Track{Lifecycle::restored(alert->flapping, now), alert}).second) {
      ++count_for(subject.rule);
      ++firing_count_;
    }
  });
  make_all_due(now);
}

bool Tracker::observe(const Subject& subject, Finding finding, const Terms& terms, BootTime now,
                      const Describe& describe, bool use_reserve) {
  auto entry = tracks_.find(subject);
  std::size_t& count = count_for(subject.rule);
  if (entry == tracks_.end()) {
    if (finding != Finding::bad || count >= (use_reserve ? 2 : 1) * most_tracked) {
      return finding != Finding::bad;
    }
    entry = tracks_.emplace(subject, Track{}).first;
    ++count;
  }

  Track& track = entry->second;
  const Transition transition = track.life.advance(finding, terms, now);
  if (transition == Transition::withdrawn) {
    Alert alert = *track.alert;
    alert.state = Alert::State::withdrawn;
    alert.text = "No longer watched, with no recovery seen: " + alert.text;
    announce(track, std::move(alert), now);
  } else if (transition != Transition::none) {
    Alert alert = draft(subject, track, now);
    describe(alert);
    announce(track, std::move(alert), now);
  } else if (track.alert && finding == Finding::bad && !subject.field.empty()) {
    // The list and the reminders show the latest value, or cause.
    Alert alert = *track.alert;
    describe(alert);
    track.alert = std::make_shared<const Alert>(std::move(alert));
  }

  // An idle track only serves to recognise flapping, so it is dropped when room gets short.
  const bool crowded = track.life.phase() == Phase::idle && count > most_tracked / 2;
  if (track.life.finished() || crowded) {
    schedule(entry, std::nullopt);
    tracks_.erase(entry);
    --count;
  } else {
    schedule(entry, track.life.due());
  }
  return true;
}

Alert Tracker::draft(const Subject& subject, const Track& track, BootTime now) const {
  Alert alert{.rule = subject.rule,
              .device = subject.device,
              .field = subject.field,
              .flapping = track.life.flapping()};
  if (track.life.phase() != Phase::firing) {
    alert.state = Alert::State::resolved;
  }
  if (track.alert) {
    alert.id = track.alert->id;
    alert.since = track.alert->since;
  } else {
    alert.id = fingerprint(fmt::format("{}\n{}\n{}\n{}\n{}", subject.device, subject.rule,
                                       subject.field, format_time(clock_.to_wall(now)), fired_));
    alert.since = clock_.to_wall(track.life.turned());
  }
  return alert;
}

void Tracker::announce(Track& track, Alert alert, BootTime now) {
  const SharedAlert shared = std::make_shared<const Alert>(std::move(alert));
  if (shared->state == Alert::State::firing) {
    records_.put(record_key(*shared), to_record(*shared));
    firing_count_ += track.alert ? 0 : 1;
    ++fired_;
    track.alert = shared;
  } else {
    records_.erase(record_key(*shared));
    --firing_count_;
    track.alert.reset();
  }
  // Save the device with its alert, or a power cut could restore the alert beside an older state of
  // the device that contradicts it.
  if (!shared->device.empty()) {
    persistence_.include_device(shared->device);
  }
  for (AlertListener* listener : listeners_) {
    listener->on_alert(shared, now);
  }
}

void Tracker::rename(std::string_view from, std::string_view to, BootTime now) {
  for (const Subject& subject : subjects_of(from)) {
    const Subject renamed{std::string(to), subject.rule, subject.field};
    observe(renamed, Finding::unwatched, {}, now, {});
    schedule(tracks_.find(subject), std::nullopt);
    auto node = tracks_.extract(subject);
    node.key() = renamed;
    if (SharedAlert& held = node.mapped().alert) {
      Alert alert = *held;
      alert.device = to;
      records_.put(record_key(alert), to_record(alert));
      held = std::make_shared<const Alert>(std::move(alert));
    }
    schedule(tracks_.insert(std::move(node)).position, now);
  }
}

void Tracker::make_all_due(BootTime now) {
  for (auto entry = tracks_.begin(); entry != tracks_.end(); ++entry) {
    schedule(entry, now);
  }
}

void Tracker::schedule(Tracks::iterator entry, std::optional<BootTime> due) {
  auto& [subject, track] = *entry;
  if (track.due == due) {
    return;
  }
  if (track.due) {
    due_.erase({*track.due, subject});
  }
  if (due) {
    due_.emplace(*due, subject);
  }
  track.due = due;
}

std::optional<Subject> Tracker::take_due(BootTime now) {
  if (due_.empty() || due_.begin()->first > now) {
    return std::nullopt;
  }
  Subject subject = due_.begin()->second;
  schedule(tracks_.find(subject), std::nullopt);
  return subject;
}

BootTime Tracker::next_due() const {
  return due_.empty() ? BootTime::max() : due_.begin()->first;
}

bool Tracker::tracks(std::string_view device) const {
  return tracks_.contains(device);
}

bool Tracker::fires(const Subject& subject) const {
  const auto entry = tracks_.find(subject);
  return entry != tracks_.end() && entry->second.alert != nullptr;
}

std::vector<Subject> Tracker::subjects_of(std::string_view device) const {
  std::vector<Subject> subjects;
  for (auto [entry, end] = tracks_.equal_range(device); entry != end; ++entry) {
    subjects.push_back(entry->first);
  }
  return subjects;
}

std::vector<SharedAlert> Tracker::firing() const {
  std::vector<SharedAlert> alerts;
  for (const auto& [subject, track] : tracks_) {
    if (track.alert) {
      alerts.push_back(track.alert);
    }
  }
  return alerts;
}

std::size_t& Tracker::count_for(std::string_view rule) {
  const auto* const built_in = std::ranges::find(built_in_rule::all, rule);
  return counts_[built_in == built_in_rule::all.end() ? "" : *built_in];
}

}  // namespace edgestate::alerts
