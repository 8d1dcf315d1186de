#include "model.hpp"

#include <deque>
#include <memory>
#include <random>
#include <set>

namespace edgestate::test {
namespace {

/// Drives a store and the model through the same random history. Which device is evicted, and which
/// write is refused, is the store's choice: the model follows, after checking that it was allowed.
class History : private ChangeListener {
 public:
  explicit History(std::uint64_t seed) : random_(seed) {
    // Starts just short of the wrap of the 24-bit clock.
    start(BootTime{std::chrono::seconds{(1 << 24) - 100}});
    send_hub(Evidence::online);
    reload();
  }

  void run(int steps) {
    for (int step = 1; step <= steps; ++step) {
      const std::size_t choice = below(1000);
      if (choice < 2) {
        reload();
      } else if (choice < 3) {
        restart();
      } else if (choice < 6) {
        set_broker(!model_.connected || below(2) == 0);
      } else if (choice < 9) {
        send_hub(model_.hub_down_since || below(2) == 0 ? Evidence::online : Evidence::offline);
      } else if (choice < 40) {
        pass_time();
      } else {
        write();
      }
      REQUIRE(rig_->store.stats().used_bytes <= settings_.max_memory);
      told_ += events_.size();
      REQUIRE(std::exchange(events_, {}) == std::exchange(model_.events, {}));
      if (step % 250 == 0) {
        compare_all();
      }
    }
  }

  std::uint64_t evicted() const { return evicted_earlier_ + rig_->store.stats().evicted; }
  std::uint64_t expired() const { return expired_earlier_ + rig_->store.stats().expired; }
  std::size_t told() const { return told_; }
  int refused() const { return refused_; }

 private:
  std::size_t below(std::size_t bound) { return static_cast<std::size_t>(random_() % bound); }
  Duration up_to(Duration most) {
    return Duration{1 + below(static_cast<std::size_t>(most.count()))};
  }
  std::string_view keep(std::string text) { return texts_.emplace_back(std::move(text)); }

  Ttl random_ttl(Duration most) { return below(3) == 0 ? Ttl::while_online() : Ttl{up_to(most)}; }

  void on_remove(const DeviceView& device, Removal cause) override {
    if (cause == Removal::evicted) {
      REQUIRE(settings_.eviction != EvictionPolicy::none);
      REQUIRE((device.facts().placeholder || !rig_->store.pins(device.id())));
      REQUIRE(model_.devices.erase(std::string(device.id())) == 1);
      // A reload tells of new statuses before it evicts, and the model only afterwards.
      const std::string prefix = std::string(device.id()) + ' ';
      std::erase_if(events_, [&](const std::string& event) { return event.starts_with(prefix); });
    }
  }
  void on_status(const DeviceView& device) override {
    events_.insert(std::string(device.id()) + " " + Rig::status_of(device));
  }
  void on_problem(const DeviceView& device) override {
    events_.insert(std::string(device.id()) + (device.problem() ? " problem" : " no problem"));
  }

  void start(BootTime now) {
    rig_ = std::make_unique<Rig>(settings_, now);
    rig_->store.add_listener(*this);
    model_.started = now;
  }

  void settle(Duration wait = {}) {
    rig_->wait(wait);
    model_.settle(rig_->now);
  }

  void set_broker(bool connected) {
    rig_->store.set_broker_connected(connected, rig_->now);
    model_.set_broker(connected, rig_->now);
    settle();
  }

  void send_hub(Evidence word) {
    // In a full store a value that grows may be refused, but the hub's never does.
    REQUIRE(rig_->observe({.device = Model::hub, .evidence = word, .hold = true}).outcome ==
            Outcome::applied);
    model_.set_hub(word == Evidence::online, rig_->now);
    settle();
  }

  /// Carries every record to a new store, as a snapshot would.
  void restart() {
    evicted_earlier_ = evicted();
    expired_earlier_ = expired();
    const std::unique_ptr<Rig> old = std::move(rig_);
    start(old->now + up_to(100s));
    rig_->store.set_broker_connected(false, rig_->now);
    model_.restart(rig_->now);
    restore(*old->store.find(Model::hub, old->now, Scope::stored));
    old->store.scan("", old->now, Scope::stored, [this](const DeviceView& device) {
      restore(device);
      return true;
    });
    settle();
    set_broker(true);
  }

  void restore(const DeviceView& device) {
    texts_.clear();
    Fields readings;
    std::vector<ReadingFacts> facts;
    device.for_each_reading([&](const Reading& reading) {
      Value value = reading.value;
      if (const auto* text = std::get_if<std::string_view>(&value)) {
        value = keep(std::string(*text));
      } else if (const auto* array = std::get_if<JsonArray>(&value)) {
        value = JsonArray{keep(std::string(array->json))};
      }
      readings.push_back({keep(std::string(reading.name)), value, reading.stamp.measured});
      facts.push_back(reading.facts);
    });
    const SavedDevice saved{
        .id = device.id(), .facts = device.facts(), .readings = readings, .reading_facts = facts};
    if (rig_->store.restore(saved, rig_->now) != Outcome::applied) {
      model_.devices.erase(std::string(device.id()));
    }
  }

  void reload() {
    const Model::Rules rules{random_ttl(60s), random_ttl(200s), up_to(400s)};
    const GroupOptions options{
        .ttl = rules.ttl, .keep_stale = rules.keep_stale, .field_ttl = {{"slow*", rules.slow_ttl}}};
    const StoreSettings settings{
        .max_memory = limits::least_memory + below(200'000),
        .eviction = static_cast<EvictionPolicy>(below(3)),
        .groups = {{.name = "default", .options = options},
                   {.name = "kept",
                    .match = {"g0/" + std::to_string(below(10)) + "*"},
                    .options = {.pinned = true}},
                   {.name = "g1", .options = {.max_memory = 40'000 + below(100'000)}}}};
    rig_->store.reconfigure(settings, rig_->now, [&](const auto& refusal) {
      if (!refusal) {
        settings_ = settings;
        model_.rules = rules;
      }
    });
    settle();
  }

  void pass_time() { settle(up_to(below(20) == 0 ? 200s : 2s)); }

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
      measured = rig_->ago(up_to(100s));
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

  /// For a device with hundreds of fields, of which most messages set only a few.
  Fields random_registers() {
    constexpr std::size_t count = 400;
    const std::size_t stride = below(12) == 0 ? 1 : count / (1 + below(3));
    Fields fields;
    for (std::size_t index = below(stride); index < count; index += stride) {
      const std::string name = (index % 7 == 0 ? "slow" : "r") + std::to_string(index);
      fields.push_back({keep(name), static_cast<std::int64_t>(random_()) >> below(64)});
    }
    return fields;
  }

  void write() {
    texts_.clear();
    const bool is_wide = below(10) == 0;
    const std::size_t number = is_wide ? 902 + below(2) : below(900);
    const std::string id = "g" + std::to_string(number % 5) + "/" + std::to_string(number);
    Observation observation{.device = id, .replayed = below(6) == 0};
    if (number % 3 == 0) {
      observation.bridge = Model::hub;
    }
    Fields fields;
    const std::size_t kind = below(20);
    if (kind == 0) {
      observation.evidence = Evidence::removal;
    } else if (kind < 3) {
      observation.evidence = kind == 1 ? Evidence::online : Evidence::offline;
      observation.creates = true;
    } else if (kind == 3) {
      observation.evidence = Evidence::gap;
    } else {
      fields = is_wide ? random_registers() : random_fields();
    }
    observation.fields = fields;

    const std::uint64_t evicted_before = evicted();
    const Outcome outcome = rig_->store.observe(observation, rig_->now).outcome;
    if (outcome == Outcome::applied) {
      model_.observe(observation, rig_->now);
    } else {
      REQUIRE((outcome == Outcome::store_full || outcome == Outcome::group_full));
      ++refused_;
    }
    REQUIRE((!observation.replayed || evicted() == evicted_before));
    compare(id);
  }

  void compare(const std::string& id) const {
    CAPTURE(id);
    const auto found = model_.devices.find(id);
    REQUIRE(rig_->has(id) == (found != model_.devices.end()));
    if (found != model_.devices.end() && found->second.listed) {
      REQUIRE(rig_->view(id).problem() == model_.problem(found->second, rig_->now));
      REQUIRE(rig_->view(id).since().boot_time() == model_.since(found->second, rig_->now));
      REQUIRE(rig_->status(id) == model_.status(found->second, rig_->now));
      REQUIRE(rig_->fresh(id) == model_.readings(found->second, true, rig_->now));
      REQUIRE(rig_->stale(id) == model_.readings(found->second, false, rig_->now));
    }
  }

  void compare_all() {
    rig_->store.verify();
    rig_->events();
    std::uint64_t listed = 0;
    std::uint64_t online = 0;
    std::uint64_t problems = 0;
    for (const auto& [id, device] : model_.devices) {
      compare(id);
      listed += device.listed ? 1 : 0;
      online += device.listed && model_.status(device, rig_->now) == "online" ? 1 : 0;
      problems += model_.problem(device, rig_->now) ? 1 : 0;
    }
    REQUIRE(rig_->store.stats().devices == listed);
    // The hub has one too.
    REQUIRE(rig_->store.stats().queue_entries == model_.devices.size() + 1);
    for (const GroupStats& group : rig_->store.groups()) {
      online -= group.online;
      problems -= group.problems;
      REQUIRE(group.used_bytes <= group.max_bytes.value_or(settings_.max_memory));
    }
    REQUIRE(online == 0);
    REQUIRE(problems == 0);
  }

  std::mt19937_64 random_;
  std::unique_ptr<Rig> rig_;
  /// What the store has told since they were last compared.
  std::multiset<std::string> events_;
  std::uint64_t evicted_earlier_ = 0;
  std::uint64_t expired_earlier_ = 0;
  std::size_t told_ = 0;
  Model model_;
  StoreSettings settings_;
  std::deque<std::string> texts_;
  int refused_ = 0;
};

TEST_CASE(
    "the store agrees with a plain map through updates, time, outages, restarts and evictions") {
  constexpr std::uint64_t seeds = SLOW_BUILD != 0 ? 1 : 3;
  constexpr int steps = SLOW_BUILD != 0 ? 3000 : 6000;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    CAPTURE(seed);
    History history(seed);
    history.run(steps);
    CHECK(history.evicted() > 100);
    CHECK(history.expired() > 100);
    CHECK(history.told() > 1000);
    CHECK(history.refused() > 0);
  }
}

}  // namespace
}  // namespace edgestate::test
