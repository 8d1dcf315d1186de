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
struct Receiver {
  explicit Receiver(Inbox::Limits limits = {})
      : inbox(
            loop, [this](const Message& message) { seen.emplace_back(message.payload); }, limits) {}

  void push(const std::string& payload) { inbox.push("t", payload, false, BootTime{}); }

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
              },
              {});
  inbox.push("barn/door", payload, true, BootTime{42ms});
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
    inbox.push("t", std::string(max_payload_bytes + (past ? 1 : 0), 'x'), false, BootTime{});
    loop.run();
    CHECK(delivered == (past ? 1024 : max_payload_bytes));
  }
}

TEST_CASE("tasks run in order with the messages") {
  Receiver receiver;
  receiver.inbox.push_task([&] { receiver.seen.emplace_back("up"); });
  receiver.push("1");
  receiver.push("2");
  receiver.inbox.push_task([&] { receiver.seen.emplace_back("down"); });
  receiver.loop.run();
  CHECK(receiver.seen == Texts{"up", "1", "2", "down"});
}

TEST_CASE("a full inbox holds its sender back and loses nothing") {
  Receiver receiver({.bytes = 100, .patience = 1h});
  Texts sent;
  for (int number = 0; number < 200; ++number) {
    sent.push_back(std::to_string(number) + std::string(40, '.'));
  }
  receiver.loop.after(1h, [] {});
  std::thread sender([&] {
    for (const std::string& payload : sent) {
      receiver.push(payload);
    }
    receiver.inbox.push_task([&] { receiver.loop.stop(); });
  });
  receiver.loop.run();
  sender.join();
  CHECK(receiver.seen == sent);
  CHECK(receiver.inbox.pressure().dropped == 0);
}

TEST_CASE("when the loop is stuck, messages are dropped and counted, but tasks are kept") {
  Receiver receiver({.bytes = 10, .patience = 20ms});
  receiver.push("kept");
  receiver.push("dropped");
  const Duration blocked = receiver.inbox.pressure().blocked;
  CHECK(blocked > 0ms);

  receiver.push("dropped without another wait");
  CHECK(receiver.inbox.pressure().blocked == blocked);
  CHECK(receiver.inbox.pressure().dropped == 2);

  receiver.inbox.push_task([&] { receiver.push("after"); });
  receiver.loop.run();
  CHECK(receiver.seen == Texts{"kept", "after"});
}

TEST_CASE("a full inbox lets a trickle through, without waiting out its patience") {
  Receiver receiver({.bytes = 1000, .patience = 1h});
  const Texts sent{std::string(960, 'x'), "first past the limit", "second"};
  for (const std::string& payload : sent) {
    receiver.push(payload);
  }
  CHECK(receiver.inbox.pressure().blocked >= 50ms);
  receiver.loop.run();
  CHECK(receiver.seen == sent);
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
    inbox.push("t", "", false, BootTime{});
  }
  std::thread sender([&] {
    while (delivered == 0) {
      std::this_thread::yield();
    }
    inbox.push("t", std::string(60'000, 'x'), false, BootTime{});
    inbox.push("t", std::string(60'000, 'x'), false, BootTime{});
    CHECK(delivered < 2000);
    sent = true;
  });
  loop.run();
  sender.join();
  CHECK(delivered == 2002);
}

TEST_CASE("closing delivers what waits, releases the sender, and takes no more") {
  Receiver receiver({.bytes = 10, .patience = 1h});
  receiver.push("waiting");
  std::thread sender([&] { receiver.push("held back"); });
  receiver.inbox.close();
  sender.join();
  receiver.push("late");
  receiver.loop.run();
  CHECK(receiver.seen == Texts{"waiting"});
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
  inbox.push("t", "1", false, BootTime{});
  inbox.push("t", "2", false, BootTime{});
  loop.post([&] { order.emplace_back("other"); });
  loop.run();
  CHECK(order == Texts{"1", "other", "2"});
}

}  // namespace
}  // namespace edgestate
