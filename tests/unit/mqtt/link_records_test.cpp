#include "gateway/mqtt/link_records.hpp"

#include <doctest/doctest.h>

#include "storage/snapshot/memory_persistence.hpp"

namespace edgestate {
namespace {

using namespace std::chrono_literals;

TEST_CASE("the link's memory outlasts a run, with the heartbeat of the last stored message") {
  MemoryPersistence persistence;
  LinkRecords records(persistence);
  records.keep({.gateway_id = "me", .heartbeat = 1, .filters = {"old/#"}});
  records.keep({.gateway_id = "me", .heartbeat = 2, .filters = {"a/#", "b/+"}});
  records.note_stored_message();
  records.keep({.gateway_id = "me", .heartbeat = 3, .filters = {"a/#", "b/+"}});
  CHECK(LinkRecords(persistence).start({}, {}).memory == LinkMemory{"me", 2, {"a/#", "b/+"}});
}

TEST_CASE("the end of the last run is known within a boot, or between two believed dates") {
  MemoryPersistence persistence;
  const LinkRecords records(persistence);
  const LastRun last{{.boot_id = "a", .wall_offset = 100h, .synchronised = true}, BootTime{1h}};
  CHECK(records.start(last, {.boot_id = "a"}).heard_until == BootTime{1h});
  CHECK(records.start(last, {"b", 103h, true}).heard_until == BootTime{-2h});
  CHECK_FALSE(records.start(last, {"b", 103h, false}).heard_until);
}

TEST_CASE("a retained topic is the gateway's own until its clearing has surely arrived") {
  MemoryPersistence persistence;
  RetainedTopics topics(persistence);
  BootTime now;
  const auto wait_a_minute = [&] {
    for (const BootTime end = now + 1min; now < end; now += 1s) {
      topics.step(now);
    }
  };
  topics.on_connection(true, now);
  topics.note({"event", "1"});
  for (const char* topic : {"cleared", "written again"}) {
    topics.note({topic, "1", /*retain=*/true});
    topics.note({topic, "", /*retain=*/true});
  }
  topics.note({"written again", "2", /*retain=*/true});
  CHECK_FALSE(topics.contains("event"));

  topics.on_connection(false, now);
  wait_a_minute();
  CHECK(RetainedTopics(persistence).contains("cleared"));
  topics.on_connection(true, now);
  wait_a_minute();
  CHECK_FALSE(topics.contains("cleared"));
  CHECK(topics.contains("written again"));
}

}  // namespace
}  // namespace edgestate
