#include "gateway/notify/notifier.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include <spdlog/spdlog.h>

#include "gateway/notify/formats.hpp"

namespace edgestate {
namespace {

constexpr std::string_view outbox_key_stem = "outbox/";
constexpr std::string_view reminded_key = "reminded";
/// The longest that a notification waits to be saved. It may be about the failing disk itself.
constexpr Duration disk_patience = std::chrono::seconds{3};
/// While changes gather, they are saved no more often than this.
constexpr Duration routine_save_gap = std::chrono::seconds{5};
constexpr Duration finishing_patience = std::chrono::seconds{2};
/// Alertmanager keeps alerts only in memory, and expects to be told of them again and again.
constexpr Duration alertmanager_refresh = std::chrono::minutes{1};

std::string outbox_key(const NotifyTarget& target) {
  return std::string(outbox_key_stem) + target.key;
}

bool is_alertmanager(const NotifyTarget& target) {
  return target.format == NotifyFormat::alertmanager;
}

std::size_t most_listed(const NotifyTarget& target) {
  return is_alertmanager(target) ? alerts::Tracker::most_tracked : notify::Notification::usual_most;
}

bool wants(const NotifyTarget& target, const Alert& alert) {
  // Only Alertmanager is told of a withdrawal, as it would otherwise keep the alert firing. People
  // would mistake the message for a recovery.
  if (alert.state == Alert::State::withdrawn && !is_alertmanager(target)) {
    return false;
  }
  if (!target.rules.empty() && std::ranges::count(target.rules, alert.rule) == 0) {
    return false;
  }
  // Gateway and bridge alerts ignore `match`: they replace the alerts of the devices behind them.
  const bool concerns_all =
      alert.rule == built_in_rule::gateway || alert.rule == built_in_rule::bridge;
  const auto fits = [&alert](const std::string& glob) {
    return glob_matches(glob, alert.device);
  };
  return concerns_all || target.match.empty() || std::ranges::any_of(target.match, fits);
}

}  // namespace

Notifier::Notifier(Alerts& alerts, Persistence& persistence, const ClockState& clock,
                   const NotifyOptions& options, BootTime now)
    : alerts_(alerts), records_(persistence.records(alerts::record_kind)), clock_(clock) {
  if (const std::optional<std::string_view> record = records_.find(reminded_key)) {
    std::int64_t unix_ms = 0;
    std::from_chars(record->data(), record->data() + record->size(), unix_ms);
    reminded_ = std::min(now, clock_.to_boot(WallTime{Duration{unix_ms}}));
  }
  reconfigure(options, now);
  alerts_.add_listener(*this);
}

Notifier::~Notifier() {
  alerts_.remove_listener(*this);
}

void Notifier::reconfigure(const NotifyOptions& options, BootTime now) {
  options_ = options;
  heartbeat_.reconfigure(options.heartbeat);
  std::vector<Channel> former = std::exchange(channels_, {});
  for (const NotifyTarget& target : options.targets) {
    const auto kept = std::ranges::find(former, target.key,
                                        [](const Channel& channel) { return channel.target.key; });
    Channel& channel = channels_.emplace_back();
    if (kept != former.end()) {
      channel = std::move(*kept);
      former.erase(kept);
    } else if (const std::optional<std::string_view> record = records_.find(outbox_key(target))) {
      channel.outbox = notify::Outbox::from_record(*record, now);
    } else {
      channel.owes_reminder = alerts_.firing_count() > 0;
    }
    if (channel.target != target) {
      channel.target = target;
      channel.outbox.retry_now();
      channel.refreshed = now - alertmanager_refresh;
    }
  }

  std::vector<std::string> abandoned;
  records_.scan(outbox_key_stem, records_.size(), [&](std::string_view key, std::string_view) {
    const auto owns = [key](const Channel& channel) {
      return outbox_key(channel.target) == key;
    };
    if (key.starts_with(outbox_key_stem) && std::ranges::none_of(channels_, owns)) {
      abandoned.emplace_back(key);
    }
  });
  for (const std::string& key : abandoned) {
    records_.erase(key);
  }
}

void Notifier::on_alert(const SharedAlert& alert, BootTime now) {
  for (Channel& channel : channels_) {
    if (wants(channel.target, *alert)) {
      channel.outbox.add(alert, most_listed(channel.target), options_.gather, now);
      channel.record_outdated = true;
      unsaved_ = true;
    }
  }
}

void Notifier::step(BootTime now) {
  time_reminders(now);
  bool save_now = unsaved_ && now >= next_routine_save_;
  for (Channel& channel : channels_) {
    save_now |= collect(channel, now);
    if (channel.outbox.close_gathering(now)) {
      // Save before sending, or after a power cut the same alerts would fire and be sent again.
      channel.record_outdated = true;
      channel.awaited_save = saves_begun_ + 1;
      channel.disk_deadline = now + disk_patience;
      save_now = true;
    }
    remind(channel, now);
    send(channel, now);
  }
  write_records();
  if (save_now) {
    unsaved_ = false;
    next_routine_save_ = now + routine_save_gap;
    ++saves_begun_;
    records_.save([done = saves_done_](const std::optional<SnapshotFailure>&) { ++*done; });
  }
}

void Notifier::finish(BootTime now) {
  const auto deadline = std::chrono::steady_clock::now() + finishing_patience;
  for (Channel& channel : channels_) {
    if (channel.attempt.valid()) {
      channel.attempt.wait_until(deadline);
      collect(channel, now);
    }
  }
  write_records();
}

BootTime Notifier::next_due() const {
  const bool is_busy = std::ranges::any_of(channels_, [](const Channel& channel) {
    return channel.attempt.valid() || channel.outbox.waiting() > 0;
  });
  return is_busy ? BootTime::min() : BootTime::max();
}

void Notifier::time_reminders(BootTime now) {
  if (alerts_.firing_count() == 0 || options_.repeat == Duration{} || channels_.empty()) {
    if (std::exchange(reminded_, std::nullopt)) {
      records_.erase(reminded_key);
    }
    return;
  }
  if (reminded_ && now < *reminded_ + options_.repeat) {
    return;
  }
  for (Channel& channel : channels_) {
    channel.owes_reminder |= reminded_.has_value();
  }
  reminded_ = now;
  records_.put(reminded_key, std::to_string(clock_.to_wall(now).time_since_epoch().count()));
  unsaved_ = true;
}

// Takes the result of a finished request. Returns whether changes have left the outbox, which must
// then be saved.
bool Notifier::collect(Channel& channel, BootTime now) {
  if (!notify::has_ended(channel.attempt)) {
    return false;
  }
  const notify::DeliveryResult result = channel.attempt.get();
  const TargetHealth before = channel.outbox.health();
  const std::uint64_t waited = channel.outbox.waiting();
  channel.owes_reminder |= channel.outbox.is_reminding() && !result.error.empty();
  channel.outbox.finish_attempt(result, now);

  const std::string& name = channel.target.name;
  if (result.error.empty() && !before.error.empty()) {
    spdlog::info("notifications reach {} again", name);
  } else if (channel.outbox.health().dropped > before.dropped) {
    spdlog::error("gave up on a notification to {}: {}", name, result.error);
  } else if (result.error != before.error) {
    spdlog::warn("cannot notify {}, and will keep trying: {}", name, result.error);
  }
  const bool let_go = channel.outbox.waiting() != waited;
  channel.record_outdated |= let_go;
  return let_go;
}

void Notifier::remind(Channel& channel, BootTime now) {
  const bool refresh_due =
      is_alertmanager(channel.target) && now >= channel.refreshed + alertmanager_refresh;
  if (!(channel.owes_reminder || refresh_due) || !channel.outbox.can_remind(now)) {
    return;
  }
  channel.owes_reminder = false;
  channel.refreshed = now;
  notify::Notification reminder;
  for (const SharedAlert& alert : alerts_.firing()) {
    if (wants(channel.target, *alert)) {
      reminder.add(alert, most_listed(channel.target));
    }
  }
  if (!reminder.alerts.empty()) {
    channel.outbox.add_reminder(std::move(reminder));
  }
}

void Notifier::send(Channel& channel, BootTime now) {
  const notify::Notification* due = channel.outbox.due(now);
  const bool awaits_disk = *saves_done_ < channel.awaited_save && now < channel.disk_deadline;
  if (due == nullptr || awaits_disk || channel.attempt.valid()) {
    return;
  }
  channel.attempt = notify::start_delivery(
      channel.target.endpoint, [format = channel.target.format, notification = *due,
                                page_url = options_.page_url, date = clock_.to_wall(now)] {
        return notify::format_notification(format, notification, page_url, date);
      });
}

void Notifier::write_records() {
  for (Channel& channel : channels_) {
    if (std::exchange(channel.record_outdated, false)) {
      records_.put(outbox_key(channel.target), channel.outbox.to_record());
    }
  }
}

std::vector<TargetStatus> Notifier::status() const {
  std::vector<TargetStatus> targets;
  targets.reserve(channels_.size());
  for (const Channel& channel : channels_) {
    targets.push_back({channel.target.name, channel.target.format, channel.outbox.waiting(),
                       channel.outbox.health()});
  }
  return targets;
}

}  // namespace edgestate
