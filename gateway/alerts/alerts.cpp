#include "gateway/alerts/alerts.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/core.h>

#include "gateway/alerts/wording.hpp"

namespace edgestate {

using alerts::Finding;
using alerts::Standing;
using alerts::Subject;
using alerts::Terms;

namespace {

constexpr std::uint64_t assessments_per_slice = 200;
/// A large fleet is swept less often, so that sweeping takes a small share of the CPU.
constexpr std::uint64_t swept_per_millisecond = 20;
constexpr std::string_view overflow_part = "number of alerts";
constexpr std::size_t most_battery_fields = 1024;
/// A reading may go stale between two reports without starting a rule's `for` again.
constexpr Duration limit_patience = std::chrono::hours{1};

// Bridges and removed devices are polled, as the store announces a mute or a retirement only for a
// listed device.
constexpr Duration bridge_recheck = std::chrono::seconds{5};
constexpr Duration slow_recheck = std::chrono::minutes{1};
constexpr Terms orphan_terms{.recheck = slow_recheck};

Terms terms_of(const LimitRule& rule) {
  return {.hold = rule.hold, .patience = limit_patience};
}

Subject subject_of(std::string_view device, std::string_view rule, std::string_view field = {}) {
  return {std::string(device), std::string(rule), std::string(field)};
}

/// Whether a battery reading is a charge, since many devices give a voltage under the same name.
/// Where there is no unit, a number with a decimal point is taken for a voltage.
bool is_percentage(const Reading& reading, const Description& description) {
  if (const auto unit = description.units.find(reading.name); unit != description.units.end()) {
    return unit->second == "%";
  }
  const auto* text = std::get_if<std::string_view>(&reading.value);
  const bool has_point = std::holds_alternative<double>(reading.value) ||
                         (text != nullptr && text->find('.') != std::string_view::npos);
  return !has_point || reading.name == "lora.battery";
}

}  // namespace

Alerts::Alerts(Store& store, const ClockState& clock, Persistence& persistence,
               const AlertOptions& options, std::string_view prefix, Publish publish, BootTime now)
    : store_(store),
      clock_(clock),
      topic_(fmt::format("{}/events", prefix)),
      publish_(std::move(publish)),
      hold_(options.hold),
      limits_(options),
      tracker_(persistence, clock, now),
      sweep_due_(now),
      no_sweep_before_(now) {
  store_.add_listener(*this);
  tracker_.add_listener(*this);
}

Alerts::~Alerts() {
  store_.remove_listener(*this);
}

void Alerts::reconfigure(const AlertOptions& options, BootTime now) {
  hold_ = options.hold;
  limits_.emplace(options);
  tracker_.make_all_due(now);
  request_sweep(now);
}

void Alerts::report(std::string_view part, Finding finding, std::string_view cause, BootTime now) {
  PartReport& last = parts_[std::string(part)];
  if (last.finding == finding && (finding != Finding::bad || last.cause == cause)) {
    return;
  }
  last.finding = finding;
  if (finding == Finding::bad) {
    last.cause = cause;
  }
  assess(subject_of("", built_in_rule::gateway, part), now);
}

bool Alerts::step(BootTime now) {
  for (std::uint64_t done = 0; done < assessments_per_slice; ++done) {
    const std::optional<Subject> subject = tracker_.take_due(now);
    if (!subject) {
      return sweep(now);
    }
    assess(*subject, now);
  }
  return true;
}

BootTime Alerts::next_due() const {
  return std::min(tracker_.next_due(), sweep_due_.value_or(BootTime::max()));
}

// This runs for every message, so it only decides whether a closer look is needed.
void Alerts::on_update(const DeviceView& device, std::span<const FieldChange> fields) {
  // With no fields, the description or a reading's freshness may have changed.
  bool suspect = fields.empty() || tracker_.tracks(device.id());
  const alerts::Limits::Visit note_breach = [&suspect](const LimitRule&) {
    suspect = true;
  };
  for (const FieldChange& field : fields) {
    if (!suspect && field.value) {
      suspect = battery_fields_.contains(field.name);
      limits_->for_each_broken(device.id(), field.name, *field.value, note_breach);
    }
  }
  if (suspect) {
    assess_limits(device);
  }
}

void Alerts::on_status(const DeviceView& device) {
  assess_presence(device);
}

void Alerts::on_problem(const DeviceView& device) {
  assess_presence(device);
}

void Alerts::on_rename(std::string_view from, const DeviceView& device) {
  tracker_.rename(from, device.id(), device.now());
  // Other rules may match the new id.
  assess_limits(device);
}

void Alerts::on_remove(const DeviceView& device, Removal cause) {
  const bool let_go = cause == Removal::evicted || cause == Removal::expired;
  for (const Subject& subject : tracker_.subjects_of(device.id())) {
    // A limit's alert outlasts an evicted or expired device, since nothing shows that the reading
    // has recovered. The `not_reporting` alert ends, as the `removed` event takes its place.
    const bool outlasts = let_go && !subject.field.empty();
    observe(subject, outlasts ? Finding::gone : Finding::unwatched, orphan_terms, device.now());
  }
}

void Alerts::on_bridge(std::string_view bridge, bool online, BootTime now) {
  assess_bridge(bridge, now);
  if (online) {
    // The bridge no longer explains its devices' silence, so those still away need alerts.
    request_sweep(now);
  }
}

void Alerts::on_broker(bool connected, BootTime now) {
  broker_connected_ = connected;
  tracker_.make_all_due(now);
  if (connected) {
    request_sweep(now);
  }
}

void Alerts::on_reassessed(BootTime now) {
  request_sweep(now);
}

void Alerts::on_alert(const SharedAlert& alert, BootTime now) {
  if (alert->state == Alert::State::withdrawn) {
    return;
  }
  Publication event{.topic = topic_};
  JsonWriter json(event.payload);
  json.begin_object();
  json.member("type", "alert");
  alerts::write_members(json, *alert);
  json.member("at", clock_.to_wall(now));
  json.end_object();
  publish_(std::move(event));
}

void Alerts::assess(const Subject& subject, BootTime now) {
  if (subject.rule == built_in_rule::gateway) {
    const PartReport& report = parts_[subject.field];
    observe(subject, report.finding, lasting_trouble(), now,
            [&report](Alert& alert) { alerts::describe_gateway(alert, report.cause); });
  } else if (subject.rule == built_in_rule::bridge) {
    assess_bridge(subject.device, now);
  } else if (const std::optional<DeviceView> device = store_.find(subject.device, now)) {
    if (subject.rule == built_in_rule::not_reporting) {
      assess_presence(*device);
    } else {
      assess_limits(*device);
    }
  } else {
    const DeviceOverride* said = store_.override_of(subject.device);
    const bool dismissed = said != nullptr && (said->retired || is_muted(subject.device, now));
    const bool watched = !dismissed && !subject.field.empty() && rule_for(subject, {}) != nullptr;
    observe(subject, watched ? Finding::gone : Finding::unwatched, orphan_terms, now);
  }
}

Finding Alerts::presence_of(const DeviceView& device) const {
  const Presence presence = device.presence();
  if (device.muted_until()) {
    return Finding::unwatched;
  }
  if (presence.status == Status::online) {
    return Finding::good;
  }
  const std::string_view bridge = device.facts().bridge;
  const bool is_a_bridge = tracker_.tracks(subject_of(device.id(), built_in_rule::bridge));
  const bool out_of_sight = !broker_connected_ || presence.reason == Reason::bridge ||
                            is_down(bridge, device.now()) ||
                            (is_a_bridge && is_down(device.id(), device.now()));
  if (out_of_sight) {
    return Finding::unknown;
  }
  return device.problem() ? Finding::bad : Finding::unwatched;
}

void Alerts::assess_presence(const DeviceView& device) {
  observe(subject_of(device.id(), built_in_rule::not_reporting), presence_of(device),
          lasting_trouble(), device.now(),
          [&](Alert& alert) { alerts::describe_presence(alert, device, clock_); });
}

void Alerts::assess_limits(const DeviceView& device) {
  const Description description = device.description();
  if (battery_fields_.size() < most_battery_fields) {
    battery_fields_.insert(description.batteries.begin(), description.batteries.end());
  }
  std::vector<Subject> tracked = tracker_.subjects_of(device.id());
  std::erase_if(tracked, [](const Subject& subject) { return subject.field.empty(); });
  const std::optional<BootTime> muted_until = device.muted_until();
  const bool muted = muted_until.has_value();
  if (muted && *muted_until != muted_forever) {
    // Look again when the mute ends: a device that reports only changes may not send its bad
    // reading again.
    request_sweep(*muted_until);
  }

  // This takes each subject with a fresh reading out of `tracked`. The loop below does the rest.
  device.for_each_reading([&](const Reading& reading) {
    if (!reading.fresh || muted) {
      return;
    }
    std::set<Subject> subjects;
    const auto add = [&](const LimitRule& rule) {
      subjects.insert(subject_of(device.id(), rule.name, reading.name));
    };
    limits_->for_each_broken(device.id(), reading.name, reading.value, add);
    if (description.batteries.contains(reading.name)) {
      subjects.insert(subject_of(device.id(), built_in_rule::low_battery, reading.name));
    }
    const auto of_this_field = [&](const Subject& subject) {
      return subject.field == reading.name;
    };
    std::ranges::copy_if(tracked, std::inserter(subjects, subjects.end()), of_this_field);
    std::erase_if(tracked, of_this_field);
    for (const Subject& subject : subjects) {
      assess_reading(subject, device, reading, description);
    }
  });

  for (const Subject& subject : tracked) {
    const LimitRule* rule = muted ? nullptr : rule_for(subject, description);
    if (rule == nullptr) {
      observe(subject, Finding::unwatched, {}, device.now());
    } else {
      observe(subject, Finding::unknown, terms_of(*rule), device.now());
    }
  }
}

void Alerts::assess_reading(const Subject& subject, const DeviceView& device,
                            const Reading& reading, const Description& description) {
  const LimitRule* rule = rule_for(subject, description);
  if (rule == nullptr) {
    observe(subject, Finding::unwatched, {}, device.now());
    return;
  }
  const bool wants_percentage = rule->name == built_in_rule::low_battery && rule->below;
  Finding finding = Finding::unknown;
  switch (alerts::compare(*rule, reading.value)) {
    case Standing::breaks:
      if (!wants_percentage || is_percentage(reading, description)) {
        finding = Finding::bad;
      }
      break;
    case Standing::near:
      finding = tracker_.fires(subject) ? Finding::bad : Finding::good;
      break;
    case Standing::clears:
      finding = Finding::good;
      break;
    case Standing::not_comparable:
      break;
  }
  observe(subject, finding, terms_of(*rule), device.now(),
          [&](Alert& alert) { alerts::describe_limit(alert, device, *rule, reading.value); });
}

void Alerts::assess_bridge(std::string_view bridge, BootTime now) {
  const std::optional<DeviceView> found = store_.find(bridge, now, Scope::stored);
  Finding finding = is_down(bridge, now) ? Finding::bad : Finding::good;
  if (is_muted(bridge, now)) {
    if (finding == Finding::bad) {
      request_sweep(now + slow_recheck);
    }
    finding = Finding::unwatched;
  } else if (!found) {
    finding = Finding::unwatched;
  } else if (!broker_connected_ || found->facts().offline == OfflineMark::with_bridge ||
             is_down(found->facts().bridge, now)) {
    // A bridge behind a dead bridge is covered by that one's alert.
    finding = Finding::unknown;
  }
  Terms terms = lasting_trouble();
  terms.recheck = bridge_recheck;
  observe(subject_of(bridge, built_in_rule::bridge), finding, terms, now, alerts::describe_bridge);
}

const LimitRule* Alerts::rule_for(const Subject& subject, const Description& description) const {
  const LimitRule* rule = limits_->find(subject.rule, subject.device, subject.field);
  const bool is_described_battery =
      subject.rule == built_in_rule::low_battery && description.batteries.contains(subject.field);
  return rule == nullptr && is_described_battery ? limits_->battery_level() : rule;
}

bool Alerts::is_down(std::string_view bridge, BootTime now) const {
  if (bridge.empty()) {
    return false;
  }
  const std::optional<DeviceView> found = store_.find(bridge, now, Scope::stored);
  return found && found->facts().offline != OfflineMark::none;
}

bool Alerts::is_muted(std::string_view id, BootTime now) const {
  const DeviceOverride* said = store_.override_of(id);
  return said != nullptr && said->muted_until && *said->muted_until > now;
}

Terms Alerts::lasting_trouble() const {
  // The hold is never zero, so that an alert cannot fire halfway through the store's callbacks for
  // one change.
  return {.hold = std::max(hold_, Duration{1}), .damps_flapping = true};
}

void Alerts::observe(const Subject& subject, Finding finding, const Terms& terms, BootTime now,
                     const alerts::Tracker::Describe& describe) {
  // Pinned devices get extra room, so that a flood of other devices cannot crowd out their alerts.
  const bool tracked =
      tracker_.observe(subject, finding, terms, now, describe) ||
      (store_.pins(subject.device) &&
       tracker_.observe(subject, finding, terms, now, describe, /*use_reserve=*/true));
  if (!tracked) {
    ++refused_;
    if (!sweep_) {
      request_sweep(now);
    }
  }
}

void Alerts::request_sweep(BootTime at) {
  at = std::max(at, no_sweep_before_);
  sweep_due_ = std::min(sweep_due_.value_or(at), at);
}

bool Alerts::sweep(BootTime now) {
  if (!sweep_) {
    if (!sweep_due_ || now < *sweep_due_) {
      return false;
    }
    sweep_due_.reset();
    sweep_ = Sweep{};
  }
  const std::uint64_t refused_before = refused_;
  const std::string after = sweep_->after;
  const bool complete = store_.scan(after, now, Scope::listed, [&](const DeviceView& device) {
    if (const std::string_view bridge = device.facts().bridge;
        !bridge.empty() && device.presence().status == Status::offline) {
      assess_bridge(bridge, now);
    }
    assess_presence(device);
    assess_limits(device);
    sweep_->after = device.id();
    return ++sweep_->visited % assessments_per_slice != 0;
  });
  sweep_->untracked += refused_ - refused_before;
  if (!complete) {
    return true;
  }

  const Sweep done = *std::exchange(sweep_, std::nullopt);
  no_sweep_before_ = now + Duration{done.visited / swept_per_millisecond};
  if (sweep_due_) {
    sweep_due_ = std::max(*sweep_due_, no_sweep_before_);
  }
  if (done.untracked > 0) {
    request_sweep(now + slow_recheck);
  }
  if (!broker_connected_) {
    return false;
  }
  report(overflow_part, done.untracked > 0 ? Finding::bad : Finding::good,
         fmt::format("{} more are due than it can track; the status page has them all",
                     done.untracked),
         now);
  return false;
}

}  // namespace edgestate
