#include <algorithm>

#include "rig.hpp"

namespace edgestate::test {
namespace {

std::uint64_t messages_on(std::string_view topic, const std::vector<UnappliedMessage>& list) {
  const auto found = std::ranges::find(list, topic, &UnappliedMessage::topic);
  return found == list.end() ? 0 : found->messages;
}

TEST_CASE("an ignored message is listed with its cause and count, but not its payload") {
  Rig rig;
  rig.send("zigbee2mqtt/Lock/set", R"({"pin":1234})");
  rig.send("zigbee2mqtt/Lock/set", R"({"pin":1234})");
  rig.send("nobody", "1");
  const std::vector<UnappliedMessage> ignored = rig.ingest.ignored();
  REQUIRE(ignored.size() == 1);
  CHECK(ignored[0].cause == "the topic carries commands to the device");
  CHECK(ignored[0].messages == 2);
  CHECK(ignored[0].payload.empty());
}

TEST_CASE("one message is still found after a flood of others") {
  Rig rig;
  rig.send("tele/rare/STATE", "{");
  rig.send("devices/g/rare/state", "5");
  rig.send("tele/rare/LWT", "perhaps");
  rig.send("rare/topic", "1");
  for (int i = 0; i < 500; ++i) {
    const std::string name = std::to_string(i);
    rig.send("tele/noisy/STATE", "{");
    rig.send("devices/g/" + name + "/state", "{");
    rig.send("tele/" + name + "/INFO1", "{}");
    rig.send("flood/" + name, "1");
  }
  CHECK(messages_on("tele/rare/STATE", rig.ingest.rejects()) == 1);
  CHECK(messages_on("devices/g/rare/state", rig.ingest.rejects()) == 1);
  CHECK(messages_on("tele/noisy/STATE", rig.ingest.rejects()) == 500);
  CHECK(messages_on("tele/rare/LWT", rig.ingest.ignored()) == 1);
  CHECK(messages_on("rare/topic", rig.ingest.unclaimed()) == 1);
  CHECK(rig.ingest.ignored().size() == 100);
}

TEST_CASE("topics that have nothing in common give way oldest first") {
  Rig rig;
  for (int i = 0; i < 150; ++i) {
    rig.send(std::to_string(i), "1");
  }
  const std::vector<UnappliedMessage> topics = rig.ingest.unclaimed();
  REQUIRE(topics.size() == 100);
  CHECK(topics.front().topic == "149");
  CHECK(topics.back().topic == "50");
}

}  // namespace
}  // namespace edgestate::test
