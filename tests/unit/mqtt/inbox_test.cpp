#include "gateway/mqtt/inbox.hpp"

#include <atomic>
#include <string>
#include <thread>
#include <vector>

#include <doctest/doctest.h>

namespace edgestate {
namespace {

using namespace std::chrono_literals;
using Texts = std::vector<std::string>;

/// An inbox that notes the payloads it delivers.
struct Recorder {
  explicit Recorder(Inbox::Limits limits = {})
      : inbox(
            loop, [this](const Message& message) { seen.emplace_back(message.payload); }, limits) {}

  void push(const std::string& payload) { inbox.push({"t", payload}); }

  Loop loop;
  Texts seen;
  Inbox inbox;
};

TEST_CASE("a message keeps its text, its flag and the time at which it arrived") {
  Loop loop;
  int count = 0;
  const std::string payload("a\0b", 3);
  Inbox inbox(loop,
              [&](const Message& message) {
                ++count;
                CHECK(message.topic == "barn/door");
                CHECK(message.payload == payload);
                CHECK(message.replayed);
                CHECK_FALSE(message.oversized);
                CHECK(message.arrived == BootTime{42ms});
                CHECK(message.waited == 7ms);
              },
              {});
  inbox.push({.topic = "barn/door",
              .payload = payload,
              .replayed = true,
              .arrived = BootTime{42ms},
              .waited = 7ms});
  loop.run();
  CHECK(count == 1);
}

TEST_CASE("a payload at the limit passes whole, and one past it only as a sample") {
  for (const bool past : {false, true}) {
    Loop loop;
    std::size_t delivered = 0;
    Inbox inbox(loop,
                [&](const Message& message) {
                  CHECK(message.oversized == past);
                  delivered = message.payload.size();
                },
                {});
    inbox.push({"t", std::string(max_payload_bytes + (past ? 1 : 0), 'x')});
    loop.run();
    CHECK(delivered == (past ? 1024 : max_payload_bytes));
  }
}

TEST_CASE("a large payload passes whole and in its place, and takes no room from the others") {
  Recorder recorder({.bytes = 1000, .patience = 1h, .largest_payload = 3 * max_payload_bytes});
  const Texts sent{"before", std::string(3 * max_payload_bytes, 'x'), "after"};
  for (const std::string& payload : sent) {
    recorder.push(payload);
  }
  recorder.loop.run();
  CHECK((recorder.seen == sent));
  CHECK(recorder.inbox.pressure().blocked == 0ms);
}

TEST_CASE("a stuck loop is left with one large payload at most") {
  Recorder recorder({.patience = 20ms, .largest_payload = 2 * max_payload_bytes});
  for (int count = 0; count < 3; ++count) {
    recorder.push(std::string(2 * max_payload_bytes, 'x'));
  }
  recorder.loop.run();
  CHECK(recorder.seen.size() == 1);
  CHECK(recorder.inbox.pressure().dropped == 2);
}

TEST_CASE("tasks run in order with the messages") {
  Recorder recorder;
  recorder.inbox.push_task([&] { recorder.seen.emplace_back("up"); });
  recorder.push("1");
  recorder.push("2");
  recorder.inbox.push_task([&] { recorder.seen.emplace_back("down"); });
  recorder.loop.run();
  CHECK(recorder.seen == Texts{"up", "1", "2", "down"});
}

TEST_CASE("a full inbox holds its sender back and loses nothing") {
  Recorder recorder({.bytes = 100, .patience = 1h});
  Texts sent;
  for (int number = 0; number < 200; ++number) {
    sent.push_back(std::to_string(number) + std::string(40, '.'));
  }
  recorder.loop.after(1h, [] {});
  std::thread sender([&] {
    for (const std::string& payload : sent) {
      recorder.push(payload);
    }
    recorder.inbox.push_task([&] { recorder.loop.stop(); });
  });
  recorder.loop.run();
  sender.join();
  CHECK(recorder.seen == sent);
  CHECK(recorder.inbox.pressure().dropped == 0);
}

TEST_CASE("when the loop is stuck, messages are dropped and counted, but tasks are kept") {
  Recorder recorder({.bytes = 10, .patience = 20ms});
  recorder.push("kept");
  recorder.push("dropped");
  const Duration blocked = recorder.inbox.pressure().blocked;
  CHECK(blocked > 0ms);

  recorder.push("dropped without another wait");
  CHECK(recorder.inbox.pressure().blocked == blocked);
  CHECK(recorder.inbox.pressure().dropped == 2);

  recorder.inbox.push_task([&] { recorder.push("after"); });
  recorder.loop.run();
  CHECK(recorder.seen == Texts{"kept", "after"});
}

TEST_CASE("a full inbox lets a trickle through, without waiting out its patience") {
  Recorder recorder({.bytes = 1000, .patience = 1h});
  const Texts sent{std::string(960, 'x'), "first past the limit", "second"};
  for (const std::string& payload : sent) {
    recorder.push(payload);
  }
  CHECK(recorder.inbox.pressure().blocked >= 50ms);
  recorder.loop.run();
  CHECK(recorder.seen == sent);
}

TEST_CASE("a loop that is slow but not stuck lets the sender go on, and loses nothing") {
  Loop loop;
  std::atomic<int> delivered = 0;
  std::atomic<bool> sent = false;
  Inbox inbox(loop,
              [&](const Message& /*message*/) {
                ++delivered;
                std::this_thread::sleep_for(sent ? 0ms : 5ms);
              },
              {.bytes = 100'000, .patience = 1s});
  for (int number = 0; number < 2000; ++number) {
    inbox.push({"t", ""});
  }
  std::thread sender([&] {
    while (delivered == 0) {
      std::this_thread::yield();
    }
    inbox.push({"t", std::string(60'000, 'x')});
    inbox.push({"t", std::string(60'000, 'x')});
    CHECK(delivered < 2000);
    sent = true;
  });
  loop.run();
  sender.join();
  CHECK(delivered == 2002);
}

TEST_CASE("closing delivers what waits, releases the sender, and takes no more") {
  Recorder recorder({.bytes = 10, .patience = 1h});
  recorder.push("waiting");
  std::thread sender([&] { recorder.push("held back"); });
  recorder.inbox.close();
  sender.join();
  recorder.push("late");
  recorder.loop.run();
  CHECK(recorder.seen == Texts{"waiting"});
}

TEST_CASE("a slow batch lets other work run between its slices") {
  Loop loop;
  Texts order;
  Inbox inbox(loop,
              [&](const Message& message) {
                order.emplace_back(message.payload);
                std::this_thread::sleep_for(2ms);
              },
              {});
  inbox.push({"t", "1"});
  inbox.push({"t", "2"});
  loop.post([&] { order.emplace_back("other"); });
  loop.run();
  CHECK(order == Texts{"1", "other", "2"});
}

}  // namespace
}  // namespace edgestate
