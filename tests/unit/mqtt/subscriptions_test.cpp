#include "gateway/mqtt/subscriptions.hpp"

#include <algorithm>
#include <random>
#include <set>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include "gateway/core/text.hpp"

namespace edgestate {
namespace {

using Filters = Subscriptions::Filters;

/// Does what the link does with each step, and keeps what a broker would.
struct ModelBroker {
  void follow(Subscriptions& subscriptions) {
    if (const auto change = subscriptions.take_filter_change()) {
      unsubscribe(change->unsubscribe);
      subscriptions.set_granted(subscribe(change->subscribe));
    }
    while (const auto batch = subscriptions.take_batch(3)) {
      const Filters granted = subscribe(batch->subscribe);
      for (const std::string& topic : batch->subscribe) {
        if (std::ranges::count(granted, topic) == 0) {
          subscriptions.note_refused(topic);
        }
      }
      unsubscribe(batch->unsubscribe);
      subscriptions.note_unsubscribed(batch->unsubscribe);
    }
  }

  Filters subscribe(Filters filters) {
    std::erase(filters, forbidden);
    held.insert(filters.begin(), filters.end());
    replays.insert(replays.end(), filters.begin(), filters.end());
    return filters;
  }

  void unsubscribe(const Filters& filters) {
    for (const std::string& filter : filters) {
      held.erase(filter);
    }
  }

  std::set<std::string> held;
  Filters replays;
  std::string forbidden;
};

TEST_CASE("a filter covers the topics and the filters within it") {
  for (const char* narrower : {"a", "a/", "a/b/c", "a/+", "a/#"}) {
    CHECK(covers("a/#", narrower));
  }
  CHECK(covers("+/b", "/b"));
  CHECK(covers("a/+", "a/"));
  CHECK(covers("$SYS/#", "$SYS/x"));
  CHECK_FALSE(covers("#", "$SYS/x"));
  CHECK_FALSE(covers("a/+", "a/#"));
  CHECK_FALSE(covers("a/b", "a/+"));
  CHECK_FALSE(covers("a/+", "a"));
  CHECK_FALSE(covers("a", "a/"));
  CHECK_FALSE(covers("a/#", "ab"));
}

TEST_CASE("a topic at which a broker would hang up is not taken") {
  Subscriptions subscriptions({}, {});
  const Filters invalid{"",    "a/b+",   "+a/b",           "a/#/b",      "a#",
                        "a\n", "a/\xFF", "a/\xEF\xBF\xBF", "$share/g/a", std::string(300, '/')};
  for (const std::string& topic : invalid) {
    CHECK_FALSE(subscriptions.add_topic(topic));
  }
  for (const char* topic : {"a", "/", "+", "+/+/b", "a/#", "Küche/Tür 1"}) {
    CHECK(subscriptions.add_topic(topic));
  }
}

TEST_CASE("past the limit a new topic is refused, and a known one is not") {
  Subscriptions subscriptions({}, {});
  for (std::size_t number = 0; number < most_extra_topics; ++number) {
    subscriptions.add_topic(std::to_string(number));
  }
  CHECK_FALSE(subscriptions.add_topic("one more"));
  CHECK(subscriptions.add_topic("7"));
  subscriptions.drop_topic("7");
  CHECK(subscriptions.add_topic("one more"));
}

TEST_CASE("a covered topic is replayed each time that it is added, and is not kept") {
  Subscriptions subscriptions({"#"}, {});
  ModelBroker broker;
  for (int round = 0; round < 2; ++round) {
    subscriptions.add_topic("a/b");
    broker.follow(subscriptions);
  }
  CHECK(broker.replays == Filters{"#", "a/b", "a/b"});
  CHECK(broker.held == std::set<std::string>{"#"});
  CHECK_FALSE(subscriptions.may_overlap());
}

TEST_CASE("a refused filter covers nothing, and a refused topic is listed until it is dropped") {
  Subscriptions subscriptions({"#"}, {});
  ModelBroker broker{.forbidden = "#"};
  subscriptions.add_topic("a/b");
  broker.follow(subscriptions);
  CHECK(broker.held == std::set<std::string>{"a/b"});

  broker.forbidden = "c";
  subscriptions.add_topic("c");
  broker.follow(subscriptions);
  CHECK(subscriptions.refused_topics() == Filters{"c"});
  subscriptions.drop_topic("c");
  CHECK(subscriptions.refused_topics().empty());
}

TEST_CASE("a kept session loses the filters that only the last run had") {
  Subscriptions subscriptions({"a/#"}, {"#"});
  ModelBroker broker{.held = {"#"}};
  subscriptions.begin_connection(/*resumed=*/true);
  broker.follow(subscriptions);
  CHECK(broker.held == std::set<std::string>{"a/#"});
}

TEST_CASE("after any changes and reconnections, the broker holds just what is needed") {
  const std::vector<Filters> filter_sets{{}, {"#"}, {"a/#"}, {"a/b", "c/+"}};
  const Filters topics{"a/b", "a/c", "a/+", "+/b", "c/d", "c/+", "e"};
  std::mt19937 random(12);
  Filters filters;
  std::set<std::string> wanted;
  Subscriptions subscriptions(filters, {});
  ModelBroker broker;
  for (int step = 0; step < 5000; ++step) {
    const std::string& topic = topics[random() % topics.size()];
    switch (random() % 6) {
      case 0:
        filters = filter_sets[random() % filter_sets.size()];
        subscriptions.set_filters(filters);
        break;
      case 1:
        subscriptions.begin_connection(/*resumed=*/true);
        break;
      case 2:
        broker.held.clear();
        subscriptions.begin_connection(/*resumed=*/false);
        break;
      case 3:
        wanted.erase(topic);
        subscriptions.drop_topic(topic);
        break;
      default:
        wanted.insert(topic);
        subscriptions.add_topic(topic);
    }
    if (random() % 3 != 0) {
      continue;
    }
    broker.follow(subscriptions);
    std::set<std::string> needed(filters.begin(), filters.end());
    for (const std::string& one : wanted) {
      if (std::ranges::none_of(filters, [&](const auto& filter) { return covers(filter, one); })) {
        needed.insert(one);
      }
    }
    REQUIRE(broker.held == needed);
    const auto matching =
        std::ranges::count_if(needed, [](const auto& filter) { return covers(filter, "a/b"); });
    REQUIRE(subscriptions.matches("a/b") == static_cast<std::size_t>(matching));
  }
}

}  // namespace
}  // namespace edgestate
