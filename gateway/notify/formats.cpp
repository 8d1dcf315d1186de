#include "gateway/notify/formats.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "gateway/alerts/alert_options.hpp"
#include "gateway/core/text.hpp"

namespace edgestate::notify {
namespace {

constexpr std::size_t most_lines = 10;
/// ntfy turns a message of 4,096 bytes into an attachment. This leaves room for "and N more" and
/// the link.
constexpr std::size_t most_line_bytes = 3000;
constexpr std::size_t most_link_bytes = 900;
/// Alertmanager takes an alert for resolved at its `endsAt`. This is far enough ahead that a
/// gateway that is down for the night gives no all-clear.
constexpr Duration alertmanager_lifetime = std::chrono::hours{24};
/// Long enough for Alertmanager's usual `group_wait`.
constexpr Duration test_lifetime = std::chrono::minutes{2};

bool fires(const Alert& alert) {
  return alert.state == Alert::State::firing;
}

std::string link_to(const Alert& alert, std::string_view page_url) {
  const std::string link =
      fmt::format("{}#/device?id={}", page_url, client::percent_encode(alert.device));
  // A bridge need not be a device with a page.
  const bool has_page = !alert.device.empty() && alert.rule != built_in_rule::bridge;
  return has_page && !page_url.empty() && link.size() <= most_link_bytes ? link
                                                                         : std::string(page_url);
}

/// A notification as people read it.
struct Digest {
  Digest(const Notification& notification, std::string_view page_url);

  std::string title() const;
  std::string text() const;

  bool reminder = false;
  std::uint64_t firing = 0;
  std::uint64_t resolved = 0;
  std::vector<std::string> lines;
  std::string link;
};

/// The latest alert of each subject, firing ones first. Rules take turns, so that one rule cannot
/// fill all the lines that are shown.
std::vector<const Alert*> in_reading_order(const Notification& notification) {
  std::map<std::pair<bool, std::string_view>, std::size_t> seen_of_rule;
  std::map<std::tuple<bool, std::size_t, std::size_t>, const Alert*> ranked;
  for (std::size_t i = 0; i < notification.alerts.size(); ++i) {
    const Alert& alert = *notification.alerts[i];
    if (notification.latest.at({alert.device, alert.rule, alert.field}) == i) {
      const std::size_t turn = seen_of_rule[{fires(alert), alert.rule}]++;
      ranked[{!fires(alert), turn, i}] = &alert;
    }
  }
  std::vector<const Alert*> ordered;
  ordered.reserve(ranked.size());
  for (const auto& [rank, alert] : ranked) {
    ordered.push_back(alert);
  }
  return ordered;
}

Digest::Digest(const Notification& notification, std::string_view page_url)
    : reminder(notification.reminder),
      firing(notification.more_firing),
      resolved(notification.more_ended) {
  const std::vector<const Alert*> alerts = in_reading_order(notification);
  std::size_t bytes = 0;
  for (const Alert* alert : alerts) {
    ++(fires(*alert) ? firing : resolved);
    std::string line = printable(alert->text, most_line_bytes / 2);
    bytes += line.size() + 1;
    if (lines.size() < most_lines && bytes <= most_line_bytes) {
      lines.push_back(std::move(line));
    }
  }
  link = alerts.size() == 1 ? link_to(*alerts.front(), page_url) : page_url;
}

// The title holds no text from a device, so it is safe in an HTTP header.
std::string Digest::title() const {
  std::vector<std::string> parts;
  if (firing > 0) {
    parts.push_back(fmt::format("{} alert{}{}", firing, firing == 1 ? "" : "s",
                                reminder ? " still firing" : ""));
  }
  if (resolved > 0) {
    parts.push_back(fmt::format("{} resolved", resolved));
  }
  return fmt::format("edgestate: {}", fmt::join(parts, ", "));
}

std::string Digest::text() const {
  std::string joined = fmt::to_string(fmt::join(lines, "\n"));
  if (firing + resolved > lines.size()) {
    joined += fmt::format("\nand {} more", firing + resolved - lines.size());
  }
  return link.empty() ? joined : joined + "\n" + link;
}

client::HttpRequest for_ntfy(const Digest& digest) {
  client::HttpRequest request{.body = digest.text(), .content_type = "text/plain; charset=utf-8"};
  const bool urgent = digest.firing > 0 && !digest.reminder;
  request.headers = {{"Title", digest.title()},
                     {"Priority", urgent ? "high" : "default"},
                     {"Tags", digest.firing > 0 ? "warning" : "white_check_mark"}};
  if (!digest.link.empty()) {
    request.headers.emplace_back("Click", digest.link);
  }
  return request;
}

client::HttpRequest for_webhook(const Notification& notification, const Digest& digest) {
  client::HttpRequest request;
  JsonWriter json(request.body);
  json.begin_object();
  const bool needs_title = digest.reminder || digest.firing + digest.resolved > 1;
  json.member("text", needs_title ? digest.title() + "\n" + digest.text() : digest.text());
  json.begin_array("alerts");
  for (const SharedAlert& alert : notification.alerts) {
    json.begin_object();
    alerts::write_members(json, *alert);
    json.end_object();
  }
  json.end_array();
  json.member("omitted", notification.more_firing + notification.more_ended);
  json.member("reminder", notification.reminder);
  json.end_object();
  return request;
}

client::HttpRequest for_alertmanager(const Notification& notification, std::string_view page_url,
                                     WallTime now) {
  client::HttpRequest request;
  JsonWriter json(request.body);
  const Duration lifetime = notification.test ? test_lifetime : alertmanager_lifetime;
  json.begin_array();
  // Alertmanager knows an alert by its labels, so a request may hold only one state of each.
  for (const auto& [subject, place] : notification.latest) {
    const SharedAlert& alert = notification.alerts[place];
    json.begin_object();
    json.begin_object("labels");
    json.member("alertname", alert->rule);
    json.member("job", "edgestate");
    if (!alert->device.empty()) {
      json.member("device", alert->device);
    }
    if (!alert->field.empty()) {
      json.member("field", alert->field);
    }
    json.end_object();
    json.begin_object("annotations");
    json.member("summary", alert->text);
    json.end_object();
    // Alertmanager refuses a start after the end, which setting the clock back could cause.
    json.member("startsAt", std::min(alert->since, now));
    json.member("endsAt", fires(*alert) ? now + lifetime : now);
    if (!page_url.empty()) {
      json.member("generatorURL", link_to(*alert, page_url));
    }
    json.end_object();
  }
  json.end_array();
  return request;
}

}  // namespace

client::HttpRequest format_notification(NotifyFormat format, const Notification& notification,
                                        std::string_view page_url, WallTime now) {
  client::HttpRequest request;
  switch (format) {
    case NotifyFormat::json:
      request = for_webhook(notification, Digest(notification, page_url));
      break;
    case NotifyFormat::ntfy:
      request = for_ntfy(Digest(notification, page_url));
      break;
    case NotifyFormat::alertmanager:
      request = for_alertmanager(notification, page_url, now);
      break;
  }
  request.method = "POST";
  return request;
}

}  // namespace edgestate::notify
