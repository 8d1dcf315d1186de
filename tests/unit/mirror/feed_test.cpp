#include "gateway/mirror/feed.hpp"

#include <doctest/doctest.h>

#include <map>
#include <random>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "gateway/mirror/server/commands.hpp"

namespace edgestate::mirror {
namespace {

using namespace std::chrono_literals;

constexpr Duration lease = 9s;
using Fleet = std::map<std::string, std::map<std::string, std::string>>;

/// A server with field TTLs, in simulated time.
struct ModelServer {
  std::map<std::string, std::map<std::string, Field>> hashes;
  /// A field with no deadline of its own has `BootTime::max()`.
  std::map<std::string, BootTime> key_deadlines;
  bool up = true;
  bool refuses = false;
  bool renewed = true;

  void run(Job& job, BootTime now) {
    job.report.health = {.reachable = up, .connected = up};
    job.report.renewed = up && std::exchange(renewed, false);
    job.report.listing_failed = !up;
    if (!up) {
      renewed = true;
      return;
    }
    for (Write& write : job.writes) {
      write.result = refuses ? Result::failed : apply(write, now);
    }
    if (job.listing != Listing::none) {
      for (const auto& [device, fields] : visible(now)) {
        job.report.listed.push_back(device);
      }
      job.report.listing_ended = true;
    }
  }

  Result apply(const Write& write, BootTime now) {
    auto& hash = hashes[write.device];
    if (write.whole || key_deadline(write.device) <= now) {
      hash.clear();
      key_deadlines.erase(write.device);
    }
    std::erase_if(hash, [&](const auto& held) { return held.second.deadline <= now; });
    for (const std::string& name : write.removed) {
      hash.erase(name);
    }
    for (Field field : write.fields) {
      if (write.expires_as_one) {
        key_deadlines[write.device] = write.earliest;
        field.deadline = BootTime::max();
      }
      if (!field.json.empty()) {
        hash[field.name] = field;
      } else if (hash.contains(field.name) && !write.expires_as_one) {
        hash[field.name].deadline = field.deadline;
      }
    }
    // A renewal learns only whether the key is there.
    const bool only_renews = write.expires_as_one && write.removed.empty() &&
                             !write.fields.empty() && write.fields.front().json.empty();
    const bool fits = only_renews ? !hash.empty() : hash.size() == write.length;
    return fits ? Result::done : Result::differs;
  }

  BootTime key_deadline(const std::string& device) const {
    return key_deadlines.contains(device) ? key_deadlines.at(device) : BootTime::max();
  }

  Fleet visible(BootTime now) const {
    Fleet fleet;
    for (const auto& [device, hash] : hashes) {
      for (const auto& [name, field] : hash) {
        if (now < field.deadline && now < key_deadline(device)) {
          fleet[device][name] = field.json;
        }
      }
    }
    return fleet;
  }
};

StoreSettings each_kind_of_group() {
  const std::vector<FieldTtl> mixed{{"f0", Ttl{3s}}, {"f1", Ttl::while_online()}};
  return {
      .groups = {{.name = "timed", .options = {.ttl = Ttl{40s}, .field_ttl = mixed}},
                 {.name = "online", .options = {.ttl = Ttl::while_online(), .field_ttl = mixed}},
                 {.name = "learning", .options = {.ttl = Ttl::learned(20s), .field_ttl = mixed}},
                 {.name = "lasting", .options = {.ttl = Ttl{24h}}}}};
}

struct FeedRig {
  BootTime now{1000s};
  Store store{each_kind_of_group(), now, 1};
  Feed feed{store, lease, now, 1};
  ModelServer server;

  void set(const std::string& device, const std::string& field, std::optional<Value> value) {
    const FieldChange change{.name = field, .value = value};
    apply({.device = device, .fields = {&change, 1}});
  }

  void apply(const Update& update) { REQUIRE(store.apply(update, now) == Outcome::applied); }

  Job exchange() {
    Job job;
    while (feed.fill(job, now)) {
    }
    server.run(job, now);
    feed.settle(job, now);
    return job;
  }

  void wait(Duration duration) {
    for (const BootTime end = now + duration; now < end;) {
      now += 250ms;
      while (store.maintain(now)) {
      }
      exchange();
    }
  }

  void converge() {
    for (int turn = 0; turn < 200; ++turn) {
      wait(250ms);
      if (const MirrorStatus status = feed.status(now); status.synced && status.backlog == 0) {
        return;
      }
    }
    FAIL("the mirror does not come to rest");
  }

  Fleet fresh() const {
    Fleet fleet;
    store.scan("", now, Scope::listed, [&](const DeviceView& device) {
      device.for_each_reading([&](const Reading& reading) {
        if (reading.fresh) {
          append_json(fleet[std::string(device.id())][std::string(reading.name)], reading.value);
        }
      });
      return true;
    });
    return fleet;
  }
};

std::string lasting(int number) {
  return "lasting/" + std::to_string(number);
}

void change_at_random(FeedRig& rig, std::mt19937& random) {
  const std::vector<std::string> groups{"timed/", "online/", "learning/", "lasting/"};
  const std::string device = groups[random() % 4] + std::to_string(random() % 4);
  const std::string field = "f" + std::to_string(random() % 4);
  const auto availability = random() % 2 == 0 ? Availability::online : Availability::offline;
  switch (random() % 16) {
    case 0:
      rig.apply({.device = device, .removes = true});
      break;
    case 1:
      rig.set(device, field, std::nullopt);
      break;
    case 2:
      rig.apply({.device = device, .availability = availability, .bridge = "hub/1"});
      break;
    case 3:
      rig.apply({.device = "hub/1", .availability = availability});
      break;
    case 4:
      rig.store.set_broker_connected(random() % 4 != 0, rig.now);
      break;
    case 5:
      std::ignore = rig.store.rename(device, groups[random() % 4] + "0", rig.now);
      break;
    case 6:
    case 7:
      rig.wait(250ms * (random() % 12));
      break;
    default:
      rig.set(device, field, static_cast<std::int64_t>(random() % 1000));
  }
}

}  // namespace

TEST_CASE("changes to one device become one write, of the fields that they touched") {
  FeedRig rig;
  for (const char* field : {"a", "b", "c"}) {
    rig.set("lasting/1", field, std::int64_t{0});
  }
  rig.converge();
  rig.wait(250ms);  // for this second's audit
  for (std::int64_t value = 1; value <= 1000; ++value) {
    rig.set("lasting/1", "a", value);
  }
  rig.set("lasting/1", "b", std::nullopt);
  rig.now += 40ms;
  CHECK(rig.feed.status(rig.now).backlog == 1);
  CHECK(rig.feed.status(rig.now).lag.count() == 40);

  const Job job = rig.exchange();
  REQUIRE(job.writes.size() == 1);
  REQUIRE(job.writes[0].fields.size() == 1);
  CHECK(job.writes[0].fields[0].json == "1000");
  CHECK(job.writes[0].removed == std::vector<std::string>{"b"});
  CHECK(rig.feed.status(rig.now).lag.count() == 0);
}

TEST_CASE("a while_online field in a timed group is renewed, and soon goes with the gateway") {
  FeedRig rig;
  rig.set("timed/1", "f1", true);
  rig.set("timed/1", "f2", true);
  rig.converge();
  for (const BootTime end = rig.now + 2 * lease; rig.now < end; rig.wait(250ms)) {
    // A renewal may be this late.
    CHECK((rig.server.visible(rig.now + 2s) == rig.fresh()));
  }
  const Fleet timed_only{{"timed/1", {{"f2", "true"}}}};
  CHECK((rig.server.visible(rig.now + lease) == timed_only));
}

TEST_CASE("the server is right at each moment as a device gains and loses a timed reading") {
  FeedRig rig;
  const auto stays_right = [&rig] {
    for (int turn = 0; turn < 100; ++turn) {
      rig.wait(250ms);
      REQUIRE((rig.server.visible(rig.now) == rig.fresh()));
    }
  };
  rig.set("online/1", "f2", true);
  rig.converge();
  stays_right();
  CHECK(rig.server.key_deadlines.contains("online/1"));
  rig.set("online/1", "f0", true);
  stays_right();
  const Fleet expected{{"online/1", {{"f2", "true"}}}};
  CHECK((rig.fresh() == expected));
  CHECK(rig.server.visible(rig.now + lease).empty());
}

TEST_CASE("a rare reading with a learned TTL stays for as long as its device keeps it fresh") {
  FeedRig rig;
  // Past the first day, at one report a minute, the timeout is far below the readings' TTL.
  StoreSettings settings{.groups = {{.name = "g", .options = {.ttl = Ttl::learned(2h)}}}};
  rig.store.reconfigure(settings, rig.now, [](const auto& refusal) { REQUIRE_FALSE(refusal); });
  const auto report_for = [&rig](Duration duration, const auto& check) {
    for (const BootTime end = rig.now + duration; rig.now < end; rig.now += 1min) {
      check();
      rig.set("g/1", "often", true);
      rig.wait(250ms);
    }
  };
  report_for(27h, [] {});
  REQUIRE(rig.store.find("g/1", rig.now)->ttl().length() < 30min);
  rig.set("g/1", "rare", true);
  rig.wait(250ms);
  report_for(1h, [&rig] { REQUIRE(rig.server.visible(rig.now)["g/1"].contains("rare")); });
}

TEST_CASE("an idle device is renewed with one short command, four times in half a minute") {
  FeedRig rig;
  for (const char* field : {"a", "b", "c"}) {
    rig.set("online/1", field, true);
  }
  rig.converge();
  int renewals = 0;
  for (const BootTime end = rig.now + 30s; rig.now < end; rig.now += 250ms) {
    for (const Write& write : rig.exchange().writes) {
      std::string sent;
      CHECK(encode_write(sent, "key", write, Dialect::set_with_ttl, {}).replies == 1);
      CHECK(sent.starts_with(write.is_audit ? "*2\r\n$4\r\nHLEN" : "*3\r\n$9\r\nPEXPIREAT"));
      renewals += write.is_audit ? 0 : 1;
    }
  }
  CHECK(renewals == 4);
}

TEST_CASE("the backlog keeps within its bytes, whatever the number of devices and names") {
  constexpr std::size_t most_bytes = 10'000;
  Backlog backlog(most_bytes);
  int refused = 0;
  for (int i = 0; i < 20'000; ++i) {
    const auto touch = [i](Change& change) {
      change.touch(std::to_string(i));
      change.remove(std::to_string(i));
    };
    refused += backlog.note(lasting(i % 500), {}, touch) ? 0 : 1;
    REQUIRE(backlog.bytes() < most_bytes + 1000);
  }
  CHECK(refused > 0);
  while (!backlog.empty()) {
    backlog.take_oldest();
  }
  CHECK(backlog.bytes() == 0);
}

TEST_CASE("more deletions than the backlog holds reach the server, and spare a neighbour's keys") {
  constexpr int devices = 14'000;
  FeedRig rig;
  for (int i = 0; i < devices; ++i) {
    rig.set(lasting(i), "v", true);
  }
  rig.converge();
  rig.server.hashes["lasting/theirs"]["v"] = {"v", "1", BootTime::max()};

  rig.server.up = false;
  rig.exchange();
  for (int i = 1; i < devices; ++i) {
    rig.apply({.device = lasting(i), .removes = true});
  }
  CHECK(rig.feed.status(rig.now).backlog < devices - 1);
  // Devices that the server never saw must not crowd out the memory of those that it has.
  for (int i = devices; i < devices + 70'000; ++i) {
    rig.set(lasting(i), "v", true);
    rig.apply({.device = lasting(i), .removes = true});
  }
  rig.server.up = true;
  rig.converge();
  const Fleet expected{{"lasting/0", {{"v", "true"}}}, {"lasting/theirs", {{"v", "1"}}}};
  CHECK((rig.server.visible(rig.now) == expected));
}

TEST_CASE("the server converges on the store after any changes, outages and losses") {
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    FeedRig rig;
    ModelServer dump;
    for (int round = 0; round < 40; ++round) {
      CAPTURE(seed);
      CAPTURE(round);
      const auto trouble = random() % 6;
      rig.server.up = trouble > 2;
      rig.server.refuses = trouble == 3;
      for (int i = 0; i < 25; ++i) {
        change_at_random(rig, random);
      }
      rig.exchange();
      if (trouble == 0) {
        rig.server.hashes.clear();
      } else if (trouble == 1) {
        std::swap(rig.server.hashes, dump.hashes);
        std::swap(rig.server.key_deadlines, dump.key_deadlines);
      }
      rig.server.up = true;
      rig.server.refuses = false;
      rig.converge();
      REQUIRE((rig.server.visible(rig.now) == rig.fresh()));
    }
    // With the gateway gone, only what has a TTL of its own is left after the lease.
    for (const auto& [device, fields] : rig.server.visible(rig.now + lease)) {
      CHECK_FALSE(device.starts_with("online/"));
      CHECK_FALSE((device.starts_with("timed/") && fields.contains("f1")));
    }
  }
}

}  // namespace edgestate::mirror
