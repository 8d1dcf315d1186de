#include <random>

#include "rig.hpp"

namespace edgestate::test {
namespace {

/// What the model leaves out: bridges that come and go, holds, notes, `expect`, and writes in the
/// middle of a reload. With no model to compare, it checks that the store agrees with itself.
class Upheaval {
 public:
  explicit Upheaval(std::uint64_t seed) : random_(seed), rig_(random_settings()) {}

  void step() {
    const std::size_t choice = below(1000);
    if (choice < 3) {
      rig_.store.reconfigure(random_settings(), rig_.now, [](const auto& /*refusal*/) {});
    } else if (choice < 8) {
      rig_.store.set_broker_connected(below(3) > 0, rig_.now);
    } else if (choice < 40) {
      rig_.now += Duration{below(1500)};
      rig_.store.maintain(rig_.now);
    } else if (choice < 44) {
      rig_.wait(Duration{below(20'000)});
      check_settled();
    } else {
      write();
    }
    REQUIRE(rig_.store.stats().used_bytes <= limits::least_memory);
  }

  StoreStats stats() const { return rig_.store.stats(); }

 private:
  std::size_t below(std::size_t bound) { return static_cast<std::size_t>(random_() % bound); }
  Ttl random_ttl() { return below(3) == 0 ? Ttl::while_online() : Ttl{Duration{below(40'000)}}; }
  std::string random_id(std::size_t among) {
    const std::size_t number = below(among);
    return "g" + std::to_string(number % 4) + "/" + std::to_string(number);
  }

  StoreSettings random_settings() {
    StoreSettings settings{.max_memory = limits::least_memory,
                           .eviction = static_cast<EvictionPolicy>(below(3))};
    for (const char* name : {"g0", "g1", "default"}) {
      settings.groups.push_back({.name = name,
                                 .expect = {random_id(20)},
                                 .options = {.ttl = random_ttl(),
                                             .keep_stale = Duration{below(100'000)},
                                             .retained = static_cast<RetainedPolicy>(below(3)),
                                             .ignore_offline = below(4) == 0,
                                             .field_ttl = {{"b", random_ttl()}}}});
    }
    return settings;
  }

  void write() {
    const std::string id = random_id(below(10) == 0 ? 8 : 1500);
    const std::string bridge = below(4) == 0 ? "" : random_id(8);
    const std::string text(below(below(10) == 0 ? 5000 : 400), 'x');
    const NoteChange note{.key = "note", .bytes = text, .durable = below(2) == 0};
    Update update{.device = id, .replayed = below(5) == 0, .removes = below(40) == 0};
    if (below(3) == 0) {
      update.availability = static_cast<Availability>(below(4));
    }
    if (below(3) == 0) {
      update.bridge = bridge;
    }
    if (below(10) == 0) {
      update.hold = below(3) == 0;
      update.notes = {&note, 1};
    }
    Fields fields;
    if (below(4) > 0) {
      fields.push_back({below(2) == 0 ? "a" : "b", std::string_view(text)});
    }
    rig_.apply(update, fields);
  }

  /// The queues must have brought each device to the status that reading it gives.
  void check_settled() {
    rig_.store.verify();
    rig_.events();
    std::map<std::pair<std::string, Status>, std::uint64_t> seen;
    rig_.store.scan("", rig_.now, Scope::listed, [&](const DeviceView& device) {
      ++seen[{std::string(device.group()), device.presence().status}];
      return true;
    });
    for (const GroupStats& group : rig_.store.groups()) {
      CAPTURE(group.name);
      REQUIRE(group.online == seen[{group.name, Status::online}]);
      REQUIRE(group.silent == seen[{group.name, Status::silent}]);
      REQUIRE(group.offline == seen[{group.name, Status::offline}]);
      REQUIRE(group.missing == seen[{group.name, Status::missing}]);
    }
  }

  std::mt19937_64 random_;
  Rig rig_;
};

TEST_CASE("counts and the cap hold through bridges, outages, holds and unfinished reloads") {
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    CAPTURE(seed);
    Upheaval upheaval(seed);
    for (int step = 0; step < 15'000; ++step) {
      upheaval.step();
    }
    CHECK(upheaval.stats().evicted > 0);
  }
}

}  // namespace
}  // namespace edgestate::test
