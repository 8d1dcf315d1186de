#include "model.hpp"

#include <deque>
#include <random>
#include <set>

namespace edgestate::test {
namespace {

/// Drives a store and the model through the same random history. Which device is evicted, and which
/// write is refused, is the store's choice: the model follows, after checking that it was allowed.
class History : private ChangeListener {
 public:
  explicit History(std::uint64_t seed)
      // Starts just short of the wrap of the 24-bit clock.
      : random_(seed), rig_({}, BootTime{std::chrono::seconds{(1 << 24) - 100}}) {
    rig_.store.add_listener(*this);
    reload();
  }

  void run(int steps) {
    for (int step = 1; step <= steps; ++step) {
      const std::size_t choice = below(1000);
      if (choice < 2) {
        reload();
      } else if (choice < 30) {
        pass_time();
      } else {
        write();
      }
      REQUIRE(rig_.store.stats().used_bytes <= settings_.max_memory);
      if (step % 250 == 0) {
        compare_all();
      }
    }
  }

  std::uint64_t evicted() const { return rig_.store.stats().evicted; }
  std::uint64_t expired() const { return rig_.store.stats().expired; }
  int refused() const { return refused_; }

 private:
  std::size_t below(std::size_t bound) { return static_cast<std::size_t>(random_() % bound); }
  Duration up_to(Duration most) {
    return Duration{1 + below(static_cast<std::size_t>(most.count()))};
  }
  std::string_view keep(std::string text) { return texts_.emplace_back(std::move(text)); }

  void on_remove(const DeviceView& device, Removal cause) override {
    if (cause == Removal::evicted) {
      REQUIRE(settings_.eviction != EvictionPolicy::none);
      REQUIRE_FALSE(rig_.store.pins(device.id()));
      REQUIRE(model_.devices.erase(std::string(device.id())) == 1);
    }
  }

  void reload() {
    const Model::Rules rules{up_to(60s), up_to(200s), up_to(200s)};
    const GroupOptions options{.ttl = Ttl{rules.ttl},
                               .keep_stale = rules.keep_stale,
                               .field_ttl = {{"slow*", Ttl{rules.slow_ttl}}}};
    const StoreSettings settings{
        .max_memory = limits::least_memory + below(200'000),
        .eviction = static_cast<EvictionPolicy>(below(3)),
        .groups = {{.name = "default", .options = options},
                   {.name = "kept",
                    .match = {"g0/" + std::to_string(below(10)) + "*"},
                    .options = {.pinned = true}},
                   {.name = "g1", .options = {.max_memory = 40'000 + below(100'000)}}}};
    rig_.store.reconfigure(settings, rig_.now, [&](const auto& refusal) {
      if (!refusal) {
        settings_ = settings;
        model_.rules = rules;
      }
    });
    rig_.wait();
    model_.age(rig_.now);
  }

  void pass_time() {
    rig_.wait(up_to(below(20) == 0 ? 60s : 2s));
    model_.age(rig_.now);
  }

  std::optional<Value> random_value() {
    switch (below(8)) {
      case 0:
        return std::nullopt;
      case 1:
        return below(2) == 0;
      case 2:
        return static_cast<double>(below(100'000)) / 100;
      case 3:
        return keep(std::string(below(140), 's'));
      case 4:
        return JsonArray{keep("[1" + std::string(below(below(10) == 0 ? 6000 : 300), '0') + "]")};
      default:
        return static_cast<std::int64_t>(random_()) >> (below(2) == 0 ? 62 : below(64));
    }
  }

  Fields random_fields() {
    constexpr std::array stems{"a", "a.b", "a.b.c", "ab", "slow", "slow.x"};
    std::optional<Moment> measured;
    if (below(4) == 0) {
      measured = rig_.ago(up_to(100s));
    }
    std::set<std::string_view> names;
    Fields fields;
    for (std::size_t left = 1 + below(below(50) == 0 ? 200 : 6); left > 0; --left) {
      const std::string stem = stems.at(below(stems.size()));
      const std::string_view name =
          keep(left < 4 ? stem : stem + "." + std::to_string(below(3000)));
      if (names.insert(name).second) {
        fields.push_back({name, random_value(), measured});
      }
    }
    return fields;
  }

  void write() {
    texts_.clear();
    const std::size_t number = below(900);
    const std::string id = "g" + std::to_string(number % 5) + "/" + std::to_string(number);
    Update update{.device = id, .replayed = below(6) == 0};
    Fields fields;
    const std::size_t kind = below(20);
    if (kind == 0) {
      update.removes = true;
    } else if (kind < 3) {
      update.creates = true;
      update.availability = kind == 1 ? Availability::online : Availability::offline;
    } else {
      fields = random_fields();
    }
    update.fields = fields;

    const std::uint64_t evicted_before = evicted();
    const Outcome outcome = rig_.store.apply(update, rig_.now);
    if (outcome == Outcome::applied) {
      model_.apply(update, rig_.now);
    } else {
      REQUIRE((outcome == Outcome::store_full || outcome == Outcome::group_full));
      ++refused_;
    }
    REQUIRE((!update.replayed || evicted() == evicted_before));
    compare(id);
  }

  void compare(const std::string& id) const {
    CAPTURE(id);
    const auto found = model_.devices.find(id);
    REQUIRE(rig_.has(id) == (found != model_.devices.end()));
    if (found != model_.devices.end()) {
      REQUIRE(rig_.status(id) == model_.status(found->second, rig_.now));
      REQUIRE(rig_.fresh(id) == model_.readings(found->second, true, rig_.now));
      REQUIRE(rig_.stale(id) == model_.readings(found->second, false, rig_.now));
    }
  }

  void compare_all() {
    rig_.store.verify();
    rig_.events();
    std::uint64_t online = 0;
    for (const auto& [id, device] : model_.devices) {
      compare(id);
      online += model_.status(device, rig_.now) == "online" ? 1 : 0;
    }
    REQUIRE(rig_.store.stats().devices == model_.devices.size());
    REQUIRE(rig_.store.stats().queue_entries == model_.devices.size());
    for (const GroupStats& group : rig_.store.groups()) {
      online -= group.online;
      REQUIRE(group.used_bytes <= group.max_bytes.value_or(settings_.max_memory));
    }
    REQUIRE(online == 0);
  }

  std::mt19937_64 random_;
  Rig rig_;
  Model model_;
  StoreSettings settings_;
  std::deque<std::string> texts_;
  int refused_ = 0;
};

TEST_CASE("the store agrees with a plain map through random updates, time, reloads and evictions") {
  for (const std::uint64_t seed : {1, 2, 3}) {
    CAPTURE(seed);
    History history(seed);
    history.run(6000);
    CHECK(history.evicted() > 100);
    CHECK(history.expired() > 100);
    CHECK(history.refused() > 0);
  }
}

}  // namespace
}  // namespace edgestate::test
