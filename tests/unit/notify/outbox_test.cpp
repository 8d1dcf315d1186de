#include "gateway/notify/outbox.hpp"

#include <string>

#include <doctest/doctest.h>

#include "gateway/notify/formats.hpp"

namespace edgestate::notify {
namespace {

using namespace std::chrono_literals;

constexpr BootTime start{1h};
constexpr std::size_t most = Notification::usual_most;

SharedAlert alert_of(const std::string& device, const std::string& rule = "not_reporting",
                     Alert::State state = Alert::State::firing) {
  return std::make_shared<const Alert>(Alert{
      .id = rule + device, .rule = rule, .device = device, .state = state, .text = device + "!"});
}

Outbox ready_to_send() {
  Outbox outbox;
  outbox.add(alert_of("a"), most, 0s, start);
  outbox.close_gathering(start);
  return outbox;
}

TEST_CASE("changes gather from the first one") {
  Outbox outbox;
  outbox.add(alert_of("a"), most, 10s, start);
  outbox.add(alert_of("b"), most, 10s, start + 9s);
  CHECK_FALSE(outbox.close_gathering(start + 10s - 1ms));
  REQUIRE(outbox.close_gathering(start + 10s));
  CHECK(outbox.due(start + 10s)->alerts.size() == 2);
  outbox.finish_attempt({}, start + 11s);
  CHECK(outbox.due(start + 1h) == nullptr);
  CHECK(outbox.waiting() == 0);
}

TEST_CASE("the back-off doubles up to five minutes, and never gives up") {
  Outbox outbox = ready_to_send();
  BootTime now = start;
  for (Duration wait = 1s; now < start + 72h; wait = std::min<Duration>(2 * wait, 5min)) {
    outbox.finish_attempt({.error = "down"}, now);
    now += wait;
    REQUIRE(outbox.due(now - 1ms) == nullptr);
    REQUIRE(outbox.due(now) != nullptr);
  }
  CHECK(outbox.health().failing_since == start);
}

TEST_CASE("Retry-After holds back reminders too") {
  Outbox outbox;
  outbox.add_reminder({.alerts = {alert_of("a")}});
  outbox.finish_attempt({.error = "429", .retry_after = 1h}, start);
  CHECK_FALSE(outbox.can_remind(start + 59min));
  outbox.add(alert_of("b"), most, 0s, start);
  REQUIRE(outbox.close_gathering(start));
  CHECK(outbox.due(start + 59min) == nullptr);
  CHECK(outbox.due(start + 1h) != nullptr);
}

TEST_CASE("content that is always refused does not block what follows") {
  Outbox outbox = ready_to_send();
  outbox.add(alert_of("b"), most, 0s, start);
  for (int i = 0; i < 10; ++i) {
    CHECK_FALSE(outbox.close_gathering(start));
    outbox.finish_attempt({.error = "400", .content_refused = true}, start);
  }
  CHECK(outbox.close_gathering(start));
  CHECK(outbox.health().dropped == 1);
}

TEST_CASE("a flood is counted and bounded, survives a restart, and hides no other rule") {
  Outbox before = ready_to_send();
  for (int i = 0; i < 5000; ++i) {
    before.add(alert_of(std::to_string(i)), most, 0s, start);
  }
  before.add(alert_of("freezer", "warm"), most, 0s, start);
  Outbox outbox = Outbox::from_record(before.to_record(), start);
  CHECK(outbox.waiting() == 5002);
  CHECK(outbox.due(start)->alerts.at(0)->device == "a");
  outbox.finish_attempt({}, start);
  REQUIRE(outbox.close_gathering(start));
  CHECK(outbox.due(start)->alerts.size() == most + 1);
  const std::string text = format_notification(NotifyFormat::ntfy, *outbox.due(start), "", {}).body;
  CHECK(text.starts_with("0!\nfreezer!\n1!\n"));
  CHECK(text.ends_with("\nand 4991 more"));
}

TEST_CASE("a damaged record is an empty outbox") {
  for (const char* record : {"", "[]", R"({"sending":{"alerts":[1],"more_firing":0}})"}) {
    CHECK(Outbox::from_record(record, start).waiting() == 0);
  }
}

TEST_CASE("ntfy gets a message, never an attachment, however long the names") {
  Notification notification;
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    notification.add(alert_of(std::string(5000, letter)), most);
    const std::string body =
        format_notification(NotifyFormat::ntfy, notification, "http://pi/", {}).body;
    CHECK(body.size() < 4096);
    CHECK(body.starts_with("aaa"));
  }
}

TEST_CASE("people read an alert in its latest state") {
  Notification notification;
  notification.add(alert_of("a"), most);
  notification.add(alert_of("a", "not_reporting", Alert::State::resolved), most);
  const auto request = format_notification(NotifyFormat::ntfy, notification, "", {});
  CHECK(request.headers.at(0).second == "edgestate: 1 resolved");
}

TEST_CASE("a recovery that did not last is no all-clear, even in a full notification") {
  for (const std::size_t room : {most, std::size_t{1}}) {
    Notification notification;
    Alert freezer{.id = "1", .rule = "warm", .state = Alert::State::resolved, .text = "is over"};
    notification.add(std::make_shared<const Alert>(freezer), room);
    freezer = {.id = "2", .rule = "warm", .text = "is warm"};
    notification.add(std::make_shared<const Alert>(freezer), room);
    for (const NotifyFormat format : {NotifyFormat::ntfy, NotifyFormat::alertmanager}) {
      const std::string body = format_notification(format, notification, "", {}).body;
      CHECK(body.find("is warm") != std::string::npos);
      CHECK(body.find("is over") == std::string::npos);
    }
  }
}

}  // namespace
}  // namespace edgestate::notify
