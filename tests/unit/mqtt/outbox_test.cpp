#include "gateway/mqtt/outbox.hpp"

#include <string>

#include <doctest/doctest.h>

namespace edgestate {
namespace {

TEST_CASE("a full outbox drops the newest message, and has room again once one is taken") {
  Outbox outbox(2500);
  const std::string payload(1000, 'x');
  CHECK(outbox.push({"first", payload}));
  CHECK(outbox.push({"second", payload}));
  CHECK_FALSE(outbox.push({"third", payload}));
  CHECK(outbox.dropped() == 1);

  CHECK(outbox.take()->topic == "first");
  CHECK(outbox.push({"fourth", payload}));
  CHECK(outbox.take()->topic == "second");
  CHECK(outbox.take()->topic == "fourth");
}

TEST_CASE("a wait ends on an interruption, a message or a stop, and a stop costs no message") {
  Outbox outbox(1000);
  outbox.interrupt();
  outbox.wait(std::chrono::hours{1});
  outbox.push({"topic", "payload"});
  outbox.wait(std::chrono::hours{1});
  outbox.stop();
  CHECK(outbox.take());
  outbox.wait(std::chrono::hours{1});
  CHECK_FALSE(outbox.take());
}

}  // namespace
}  // namespace edgestate
