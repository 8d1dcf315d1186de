#include "gateway/mirror/status_feed.hpp"

#include <doctest/doctest.h>

#include <map>
#include <random>
#include <string>
#include <tuple>
#include <utility>

namespace edgestate::mirror {
namespace {

using namespace std::chrono_literals;
using Entries = std::map<std::string, std::string>;

/// A store, its status feed, and a server that lists two entries a page.
struct StatusRig {
  BootTime now{1000s};
  ClockState clock;
  Store store{{.groups = {{.name = "g", .options = {.ttl = Ttl{20s}}}}}, now, 1};
  StatusFeed feed{store, clock, "site/a", 10s, now, 1};

  Entries hash;
  BootTime key_deadline;
  bool refuses = false;
  bool renewed = true;
  int entries_written = 0;

  void apply(Write& write) {
    write.result = Result::done;
    if (write.target == Target::gateway) {
      key_deadline = write.fields.front().deadline;
    } else if (write.is_audit) {
      write.result = hash.contains(write.fields.front().name) ? Result::done : Result::differs;
    } else {
      for (const std::string& device : write.removed) {
        hash.erase(device);
      }
      for (const Field& field : write.fields) {
        hash[field.name] = field.json;
        ++entries_written;
      }
    }
  }

  StatusPage page_after(const std::string& cursor) const {
    StatusPage page;
    for (auto at = hash.upper_bound(cursor); at != hash.end() && page.entries.size() < 2; ++at) {
      page.entries.emplace_back(*at);
    }
    page.next_cursor = page.entries.empty() ? "0" : page.entries.back().first;
    return page;
  }

  void turn() {
    now += 250ms;
    while (store.maintain(now)) {
    }
    StatusJob job;
    feed.fill(job, now);
    if (!refuses) {
      for (Write& write : job.writes) {
        apply(write);
      }
      job.page = job.cursor ? std::optional(page_after(*job.cursor)) : std::nullopt;
    }
    feed.settle(job, {.health = {.reachable = true}, .renewed = std::exchange(renewed, false)},
                now);
  }

  void wait(Duration duration) {
    for (const BootTime end = now + duration; now < end;) {
      turn();
    }
  }

  /// A change of status that the store does not announce may take until the next sweep.
  void check_entries(Duration lag = {}) const {
    std::size_t listed = 0;
    store.scan("", now, Scope::listed, [&](const DeviceView& device) {
      ++listed;
      const std::string id(device.id());
      REQUIRE(hash.contains(id));
      const Moment since = device.since();
      const bool is_recent = since.is_known() && since.boot_time() + lag > now;
      if (is_recent && device.presence().status != device.announced_status()) {
        return true;
      }
      CAPTURE(hash.at(id));
      const std::string status(name_of(device.presence().status));
      CAPTURE(status);
      CHECK(hash.at(id).starts_with(R"({"status":")" + status));
      CHECK((hash.at(id).find(R"("problem":true)") != std::string::npos) == device.problem());
      return true;
    });
    CHECK(hash.size() == listed);
  }

  void report(const std::string& device) {
    const FieldChange change{.name = "v", .value = true};
    REQUIRE(store.apply({.device = device, .fields = {&change, 1}}, now) == Outcome::applied);
  }

  void change_at_random(std::mt19937& random) {
    const std::string device = "g/" + std::to_string(random() % 8);
    const auto word = random() % 2 == 0 ? Availability::online : Availability::offline;
    switch (random() % 8) {
      case 0:
        std::ignore = store.apply({.device = device, .removes = true}, now);
        break;
      case 1:
        std::ignore = store.apply({.device = device, .availability = word, .bridge = "h/1"}, now);
        break;
      case 2:
        std::ignore = store.apply({.device = "h/1", .availability = word}, now);
        break;
      case 3:
        store.set_broker_connected(random() % 4 != 0, now);
        break;
      case 4:
        std::ignore = store.rename(device, "g/" + std::to_string(random() % 8), now);
        break;
      case 5:
        wait(1s * (random() % 15));
        break;
      default:
        report(device);
    }
  }
};

}  // namespace

TEST_CASE("a device that keeps its status costs no write") {
  StatusRig rig;
  rig.wait(2s);
  for (int second = 0; second < 60; ++second) {
    rig.report("g/1");
    rig.wait(1s);
    REQUIRE(rig.key_deadline > rig.now + 2s);
  }
  CHECK(rig.entries_written == 1);
}

TEST_CASE("after any trouble, the gateway's key returns only once every entry is right") {
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    StatusRig rig;
    Entries dump;
    for (int round = 0; round < 30; ++round) {
      CAPTURE(seed);
      CAPTURE(round);
      rig.refuses = true;
      for (int change = 0; change < 20; ++change) {
        rig.change_at_random(random);
      }
      rig.wait(20s);
      REQUIRE(rig.key_deadline <= rig.now);
      rig.refuses = false;
      if (random() % 2 == 0) {
        std::swap(rig.hash, dump);
        rig.renewed = true;
      }
      for (int turn = 0; turn < 100 && rig.key_deadline <= rig.now; ++turn) {
        rig.turn();
      }
      REQUIRE(rig.key_deadline > rig.now);
      rig.check_entries();

      for (int change = 0; change < 20; ++change) {
        rig.change_at_random(random);
        rig.turn();
        rig.check_entries(2500ms);
      }
    }
  }
}

}  // namespace edgestate::mirror
