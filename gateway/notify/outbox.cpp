#include "gateway/notify/outbox.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <simdjson.h>

namespace edgestate::notify {
namespace {

constexpr Duration first_back_off = std::chrono::seconds{1};
constexpr Duration longest_back_off = std::chrono::minutes{5};
constexpr Duration longest_retry_after = std::chrono::hours{24};
/// A notification whose content is refused this often is dropped, or it would block all others.
constexpr int most_refusals = 10;

std::string notification_record(const std::optional<Notification>& notification) {
  if (!notification || notification->reminder) {
    return "null";
  }
  Notification kept{.more_firing = notification->more_firing,
                    .more_ended = notification->more_ended};
  for (const SharedAlert& alert : notification->alerts) {
    kept.add(alert, Notification::usual_most);
  }
  std::vector<std::string> listed(kept.alerts.size());
  std::ranges::transform(kept.alerts, listed.begin(),
                         [](const SharedAlert& alert) { return alerts::to_record(*alert); });
  return fmt::format(R"({{"alerts":[{}],"more_firing":{},"more_ended":{}}})",
                     fmt::join(listed, ","), kept.more_firing, kept.more_ended);
}

std::optional<Notification> read_notification(
    const simdjson::simdjson_result<simdjson::dom::element>& json) {
  Notification notification;
  simdjson::dom::array listed;
  if (json["alerts"].get(listed) != simdjson::SUCCESS ||
      json["more_firing"].get(notification.more_firing) != simdjson::SUCCESS ||
      json["more_ended"].get(notification.more_ended) != simdjson::SUCCESS) {
    return std::nullopt;
  }
  for (const simdjson::dom::element record : listed) {
    if (const SharedAlert alert = alerts::from_record(simdjson::minify(record))) {
      notification.add(alert, std::numeric_limits<std::size_t>::max());
    }
  }
  return notification.alerts.empty() ? std::nullopt : std::optional(std::move(notification));
}

std::uint64_t changes_in(const std::optional<Notification>& notification) {
  if (!notification || notification->reminder) {
    return 0;
  }
  return notification->alerts.size() + notification->more_firing + notification->more_ended;
}

}  // namespace

void Outbox::add(const SharedAlert& alert, std::size_t most_listed, Duration gather, BootTime now) {
  if (!gathering_) {
    gathering_.emplace();
    gathering_ends_ = now + gather;
  }
  gathering_->add(alert, most_listed);
}

void Outbox::add_reminder(Notification reminder) {
  sending_ = std::move(reminder);
  sending_->reminder = true;
}

bool Outbox::close_gathering(BootTime now) {
  if (sending_ || !gathering_ || now < gathering_ends_) {
    return false;
  }
  sending_ = std::exchange(gathering_, std::nullopt);
  return true;
}

const Notification* Outbox::due(BootTime now) const {
  return sending_ && !backing_off(now) ? &*sending_ : nullptr;
}

void Outbox::finish_attempt(const DeliveryResult& result, BootTime now) {
  health_.error = result.error;
  if (result.error.empty()) {
    ++health_.sent;
    health_.last_sent = now;
    health_.failing_since.reset();
    sending_.reset();
    back_off_ = {};
    refusals_ = 0;
    return;
  }
  ++health_.failures;
  health_.failing_since = health_.failing_since.value_or(now);
  back_off_ = std::clamp(2 * back_off_, first_back_off, longest_back_off);
  retry_at_ = now + std::max(back_off_, std::min(result.retry_after, longest_retry_after));
  if (sending_->reminder) {
    // A reminder is not retried as it stands, since its alerts may have ended by then.
    sending_.reset();
  } else if (result.content_refused && ++refusals_ == most_refusals) {
    ++health_.dropped;
    sending_.reset();
    refusals_ = 0;
  }
}

std::uint64_t Outbox::waiting() const {
  return changes_in(sending_) + changes_in(gathering_);
}

std::string Outbox::to_record() const {
  return fmt::format(R"({{"sending":{},"gathering":{}}})", notification_record(sending_),
                     notification_record(gathering_));
}

Outbox Outbox::from_record(std::string_view record, BootTime now) {
  simdjson::dom::parser parser;
  const auto json = parser.parse(record.data(), record.size());
  Outbox outbox;
  outbox.sending_ = read_notification(json["sending"]);
  outbox.gathering_ = read_notification(json["gathering"]);
  outbox.gathering_ends_ = now;
  return outbox;
}

}  // namespace edgestate::notify
