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

void let_clearings_arrive(RetainedTopics& topics, BootTime& now) {
  for (const BootTime end = now + 2min; now < end; now += 1s) {
    topics.step(now);
  }
}

TEST_CASE("a retained topic is the gateway's own until its clearing has surely arrived") {
  MemoryPersistence persistence;
  RetainedTopics topics(persistence);
  BootTime now;
  topics.on_connection(true, now);
  topics.note({"event", "1"});
  for (const char* topic : {"cleared", "written again"}) {
    topics.note({topic, "1", /*retain=*/true});
    topics.note({topic, "", /*retain=*/true});
  }
  topics.note({"written again", "2", /*retain=*/true});
  CHECK_FALSE(topics.contains("event"));

  topics.on_connection(false, now);
  let_clearings_arrive(topics, now);
  CHECK(RetainedTopics(persistence).contains("cleared"));
  topics.on_connection(true, now);
  let_clearings_arrive(topics, now);
  CHECK_FALSE(topics.contains("cleared"));
  CHECK(topics.contains("written again"));
}

TEST_CASE("a topic that was cleared long ago is the gateway's own again after an older save") {
  MemoryPersistence persistence;
  BootTime now;
  RetainedTopics first_run(persistence);
  first_run.on_connection(true, now);
  first_run.note({"valve", "open", /*retain=*/true});
  first_run.note({"valve", "", /*retain=*/true});
  let_clearings_arrive(first_run, now);

  RetainedTopics topics(persistence);
  topics.on_connection(true, now);
  CHECK_FALSE(topics.contains("valve"));
  topics.on_older_save();
  CHECK(topics.contains("valve"));
  CHECK_FALSE(topics.contains("another gateway's"));
  topics.on_connection(false, now);
  topics.on_connection(true, now);
  CHECK_FALSE(topics.contains("valve"));
}

TEST_CASE("the topics that were cleared first are forgotten first, but none that stands") {
  MemoryPersistence persistence;
  RetainedTopics topics(persistence);
  BootTime now;
  topics.on_connection(true, now);
  topics.note({"oldest", "", /*retain=*/true});
  topics.note({"written again", "", /*retain=*/true});
  let_clearings_arrive(topics, now);
  topics.note({"written again", "1", /*retain=*/true});
  for (int number = 0; number < 4096; ++number) {
    topics.note({std::to_string(number), "", /*retain=*/true});
  }
  let_clearings_arrive(topics, now);

  topics.on_older_save();
  CHECK_FALSE(topics.contains("oldest"));
  CHECK(topics.contains("0"));
  CHECK(topics.contains("written again"));
}

}  // namespace
}  // namespace edgestate
