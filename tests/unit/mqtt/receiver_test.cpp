#include "gateway/mqtt/receiver.hpp"

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

namespace edgestate {
namespace {

using namespace std::chrono_literals;
using Heard = std::vector<std::string>;

/// A connection's receiving side, and what comes out of it on the loop.
struct Connection : LinkListener {
  Connection() { subscriptions.set_granted({"a/#"}); }

  void on_message(const Message& message) override {
    seen.emplace_back(message.payload);
    waited = message.waited;
  }
  void on_older_save(BootTime /*at*/) override { seen.emplace_back("older save"); }

  void live(std::string_view topic, std::string_view payload) {
    receiver.take(topic, payload, false, now);
  }
  void replay(std::string_view topic, std::string_view payload) {
    receiver.take(topic, payload, true, now);
  }
  Heard heard() {
    inbox.close();
    return seen;
  }

  BootTime now{100s};
  Heard seen;
  Duration waited{};
  Loop loop;
  Inbox inbox{loop, std::bind_front(&LinkListener::on_message, this), {}};
  Subscriptions subscriptions{{}, {}};
  Heartbeat heartbeat{"me", 7};
  OwnTopics topics{.status = "gw/status", .heartbeat = "gw/heartbeat"};
  Receiver receiver{{inbox, subscriptions, heartbeat, topics, *this}, now};
};

TEST_CASE("a message is new while the broker answers in time, and else as old as it can be") {
  for (const auto& [lag, waited] : {std::pair{1200ms, 0ms}, std::pair{4500ms, 4500ms}}) {
    Connection connection;
    connection.now += lag;
    connection.live("a/b", "1");
    connection.heard();
    CHECK(connection.waited == waited);
  }
}

TEST_CASE("an answer that may have overtaken a session's queue makes no message new") {
  Connection connection;
  connection.now += 1h;
  connection.receiver.hold_time(true);
  connection.receiver.set_caught_up(connection.now);
  connection.live("a/b", "1");
  connection.heard();
  CHECK(connection.waited == 1h);
}

TEST_CASE("a copy for an overlapping subscription is dropped, and a repeated message is not") {
  Connection connection;
  connection.subscriptions.add_topic("+/b");
  connection.subscriptions.take_batch(1);
  for (int copy = 0; copy < 4; ++copy) {
    connection.live("a/b", "in both");
  }
  connection.live("a/c", "in one");
  connection.live("a/c", "in one");
  CHECK(connection.heard() == Heard{"in both", "in both", "in one", "in one"});
}

TEST_CASE("only an earlier heartbeat of this gateway shows an older save") {
  const auto after_replay_of = [](std::string_view payload) {
    Connection connection;
    connection.replay("gw/heartbeat", payload);
    connection.replay("a/b", "reading");
    return connection.heard();
  };
  CHECK(after_replay_of("me 6") == Heard{"older save", "reading"});
  for (const char* payload : {"me 7", "me 8", "other 1", "me", "me x", "me -1", ""}) {
    CHECK(after_replay_of(payload) == Heard{"reading"});
  }
}

TEST_CASE("any save from over a minute before is noticed, and a lost heartbeat is no older save") {
  for (Duration saved_at = 0s; saved_at < 2min; saved_at += 7s) {
    Heartbeat heartbeat("me", 0);
    std::string saved;
    std::string latest;
    BootTime now;
    for (; now <= BootTime{saved_at + 1min}; now += 1s) {
      if (const auto payload = heartbeat.take_due(now)) {
        heartbeat.hear(*payload, false, now);
        latest = *payload;
        saved = now <= BootTime{saved_at} ? latest : saved;
      }
    }
    CHECK(heartbeat.take_due(now + heartbeat_period));
    heartbeat.begin_connection();
    CHECK_FALSE(heartbeat.hear(latest, true, now));
    CHECK(heartbeat.hear(saved, true, now));
  }
}

TEST_CASE("a second gateway is answered once, and forgotten when it has gone") {
  Heartbeat heartbeat("me", 0);
  const BootTime now{100s};
  CHECK(heartbeat.take_due(now) == "me 1");
  heartbeat.hear("other 1", true, now);
  CHECK_FALSE(heartbeat.state(now).second_gateway);
  heartbeat.hear("other 2", false, now);
  CHECK(heartbeat.take_due(now) == "me 2");
  heartbeat.hear("other 3", false, now);
  CHECK_FALSE(heartbeat.take_due(now));
  CHECK(heartbeat.state(now + 1min).second_gateway);
  CHECK_FALSE(heartbeat.state(now + 2min).second_gateway);
}

}  // namespace
}  // namespace edgestate
