#include "edgestate/device/session.hpp"

#include <algorithm>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

namespace edgestate::device {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

/// A session, and the broker's end of its stream, which delivers a byte at a time.
struct Wire final : Transport {
  Wire() {
    publisher.add(speed);
    speed.set(1);
    publisher.on_delta(
        [](const Desired& desired, void* field) {
          static_cast<Integer*>(field)->set(desired.integer().value_or(0));
        },
        &speed);
  }

  bool open() override {
    ++attempts;
    return works;
  }

  void close() override { unread.clear(); }

  bool write(std::string_view bytes) override {
    written += bytes;
    return works;
  }

  std::optional<std::size_t> read(Buffer into) override {
    const std::size_t count = unread.copy(into.data, 1);
    unread.erase(0, count);
    return works ? std::optional(count) : std::nullopt;
  }

  /// What the session writes when `bytes` arrive, `later` than its last poll.
  std::string exchange(std::string bytes, Millis later = 0ms) {
    unread = std::move(bytes);
    now += later;
    do {
      session.poll(now);
    } while (!unread.empty() && session.is_connected());
    return std::exchange(written, {});
  }

  std::string connect() {
    exchange("");
    return exchange("\x20\2\0\0"s);
  }

  char outgoing[100]{};
  char incoming[40]{};
  Integer speed{"speed", setting(1h)};
  Publisher publisher{"a/b", outgoing};
  Session session{*this, publisher, incoming};
  Millis now = Millis::max() - Millis(5s);
  bool works = true;
  int attempts = 0;
  std::string unread;
  std::string written;
};

// Lengths are in octal.
const std::string subscribe_packet = "\x82\26\0\1\0\21devices/a/b/delta\0"s;
const std::string online_packet = "\x31\40\0\30devices/a/b/availabilityonline"s;

std::string state_packet(char digit) {
  return "\x30\36\0\21devices/a/b/state{\"speed\":"s + digit + "}";
}

TEST_CASE("a session connects with a will, and only then subscribes, announces and reports") {
  Wire wire;
  CHECK(wire.exchange("") ==
        "\x10\62\0\4MQTT\4\x26\0\36\0\3a/b\0\30devices/a/b/availability\0\7offline"s);
  CHECK(wire.exchange("\x20\2\0\0"s) == subscribe_packet + online_packet + state_packet('1'));
  wire.session.stop();
  CHECK(wire.written == "\x31\41\0\30devices/a/b/availabilityoffline\xE0\0"s);
}

TEST_CASE("a message too large for the buffer is skipped, and the next one is applied") {
  Wire wire;
  wire.connect();
  CHECK(wire.exchange("\x30\x81\1"s + std::string(129, 'x')).empty());
  CHECK(wire.session.last_error() == SessionError::message_too_large);
  CHECK(wire.exchange("\x31\36\0\21devices/a/b/delta{\"speed\":7}"s) == state_packet('7'));
}

TEST_CASE("a broker that stops answering pings is left, and the next one is told everything") {
  Wire wire;
  wire.connect();
  CHECK(wire.exchange("", 14s).empty());
  CHECK(wire.exchange("", 1s) == "\xC0\0"s);
  CHECK(wire.exchange("\xD0\0"s, 9s).empty());
  CHECK(wire.exchange("", 6s) == "\xC0\0"s);
  wire.exchange("", 10s);
  CHECK(wire.session.last_error() == SessionError::timeout);
  wire.now += 1s;
  CHECK(wire.connect() == subscribe_packet + online_packet + state_packet('1'));
}

TEST_CASE("attempts to connect grow rarer, up to a limit") {
  Wire wire;
  wire.works = false;
  std::vector<int> seconds;
  for (int second = 0; second < 100; ++second) {
    wire.exchange("", 1s);
    if (std::exchange(wire.attempts, 0) > 0) {
      seconds.push_back(second);
    }
  }
  CHECK(seconds == std::vector<int>{0, 1, 3, 7, 15, 31, 63, 95});
}

TEST_CASE("a failure to connect names its cause") {
  const std::pair<std::string, SessionError> cases[] = {
      {"\x20\2\0\5"s, SessionError::not_authorised},
      {"\x20\2\0\3"s, SessionError::refused},
      {"\xD0\0"s, SessionError::protocol},
      {"\x20\xFF\xFF\xFF\xFF\1"s, SessionError::protocol},
      {"\x20\2"s, SessionError::timeout}};
  for (const auto& [answer, error] : cases) {
    Wire wire;
    wire.exchange("");
    wire.exchange(answer, 10s);
    CHECK_FALSE(wire.session.is_connected());
    CHECK(wire.session.last_error() == error);
  }
}

TEST_CASE("a session recovers from line noise") {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    Wire wire;
    wire.connect();
    std::string noise = "\x30\36\0\21devices/a/b/delta{\"speed\":7}"s;
    for (int count = 0; count < 2; ++count) {
      noise[random() % noise.size()] = static_cast<char>(random());
    }
    wire.exchange(noise);
    wire.exchange("", 15s);
    wire.exchange("", 15s);
    wire.now += 2s;
    wire.connect();
    REQUIRE(wire.session.is_connected());
  }
}

}  // namespace
}  // namespace edgestate::device
