#include "gateway/mqtt/outbox.hpp"

#include <string>
#include <vector>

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

  CHECK(outbox.take().publication->topic == "first");
  CHECK(outbox.push({"fourth", payload}));
  CHECK(outbox.take().publication->topic == "second");
  CHECK(outbox.take().publication->topic == "fourth");
}

TEST_CASE("only the latest filters are handed out") {
  Outbox outbox(1000);
  outbox.set_filters({"a/#"});
  outbox.set_filters({"b/#"});
  CHECK(outbox.take().filters == std::vector<std::string>{"b/#"});
}

TEST_CASE("an interruption costs no message, and a stop hands out what is left") {
  Outbox outbox(1000);
  outbox.push({"topic", "payload"});
  outbox.interrupt();
  CHECK_FALSE(outbox.take().publication);
  outbox.stop();
  CHECK(outbox.take().publication);
  CHECK_FALSE(outbox.take().publication);
}

}  // namespace
}  // namespace edgestate
