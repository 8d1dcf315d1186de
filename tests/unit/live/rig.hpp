#pragma once

#include <doctest/doctest.h>

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "storage/live/store.hpp"

namespace edgestate::test {

using namespace std::chrono_literals;
using namespace std::string_view_literals;

using Fields = std::vector<FieldChange>;
/// Values as JSON, by field.
using Texts = std::map<std::string, std::string>;
using Lines = std::vector<std::string>;

inline std::string json_of(const Value& value) {
  std::string text;
  append_json(text, value);
  return text;
}

inline FieldChange number(std::string_view name, std::int64_t value) {
  return {.name = name, .value = value};
}

inline StoreSettings with_group(GroupOptions options) {
  return {.groups = {{.name = "g", .options = std::move(options)}}};
}

/// A store in simulated time, with a transcript of what it told its listeners.
class Rig : private ChangeListener {
 public:
  explicit Rig(StoreSettings settings = {}, BootTime start = BootTime{1000s})
      : now(start), store(std::move(settings), start, 1) {
    store.add_listener(*this);
  }

  Outcome apply(Update update, const Fields& fields = {}) {
    update.fields = fields;
    return store.apply(update, now);
  }
  Outcome send(std::string_view id, const Fields& fields) { return apply({.device = id}, fields); }
  Outcome replay(std::string_view id, const Fields& fields) {
    return apply({.device = id, .replayed = true}, fields);
  }
  Receipt observe(Observation observation, const Fields& fields = {}) {
    observation.fields = fields;
    return store.observe(observation, now);
  }
  void reconnect(Duration away = 1s) {
    store.set_broker_connected(false, now);
    wait(away);
    store.set_broker_connected(true, now);
  }
  void announce(std::string_view id, Availability availability, bool replayed = false) {
    REQUIRE(
        apply(
            {.device = id, .replayed = replayed, .creates = true, .availability = availability}) ==
        Outcome::applied);
  }

  void wait(Duration duration = {}) {
    now += duration;
    while (store.maintain(now)) {
    }
  }

  /// The cause of a refusal, or nothing.
  std::string reconfigure(StoreSettings settings) {
    std::string result = "undecided";
    store.reconfigure(std::move(settings), now,
                      [&](const auto& cause) { result = cause.value_or(""); });
    wait();
    return result;
  }

  Moment ago(Duration age) const { return Moment::known(now - age); }
  bool has(std::string_view id) const { return store.find(id, now, Scope::stored).has_value(); }
  DeviceView view(std::string_view id) const { return store.find(id, now).value(); }
  Texts fresh(std::string_view id) const { return readings(id, true); }
  Texts stale(std::string_view id) const { return readings(id, false); }
  std::string status(std::string_view id) const { return status_of(view(id)); }
  /// What has been told since the last call.
  Lines events() { return std::exchange(events_, {}); }

  static std::string status_of(const DeviceView& device) {
    const auto [status, reason] = device.presence();
    return std::string(name_of(status)) + (reason == Reason::none ? "" : "/") +
           std::string(name_of(reason));
  }

  BootTime now;
  Store store;

 private:
  Texts readings(std::string_view id, bool want_fresh) const {
    Texts texts;
    view(id).for_each_reading([&](const Reading& reading) {
      if (reading.fresh == want_fresh) {
        texts.emplace(reading.name, json_of(reading.value));
      }
    });
    return texts;
  }

  void on_expire(const DeviceView& device, std::span<const std::string> fields) override {
    for (const std::string& field : fields) {
      events_.push_back("expire " + std::string(device.id()) + " " + field);
    }
  }
  void on_status(const DeviceView& device) override {
    events_.push_back(std::string(device.id()) + " " + status_of(device));
  }
  void on_remove(const DeviceView& device, Removal cause) override {
    events_.push_back(std::string(device.id()) + " " + std::string(name_of(cause)));
  }
  void on_bridge(std::string_view bridge, bool online, BootTime /*now*/) override {
    events_.push_back("bridge " + std::string(bridge) + (online ? " up" : " down"));
  }
  void on_broker(bool connected, BootTime /*now*/) override {
    events_.emplace_back(connected ? "broker up" : "broker down");
  }

  Lines events_;
};

}  // namespace edgestate::test
