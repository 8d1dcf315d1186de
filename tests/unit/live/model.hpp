#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "rig.hpp"

namespace edgestate::test {

/// The rules of docs/concepts.md, written the plain way: no queues, no packing, and every device
/// looked at whenever anything happens.
class Model {
 public:
  static constexpr std::string_view hub = "g0//hub";

  struct Rules {
    Ttl ttl{5min};
    /// For the fields whose names start with "slow".
    Ttl slow_ttl{5min};
    Duration keep_stale{};
  };

  struct Held {
    std::string json;
    /// When it was measured or, without an age, when it came.
    BootTime at;
    bool has_age = true;
    bool came_live = true;
    bool after_gap = false;
    std::string last_replay;
  };

  struct Device {
    bool listed = false;
    std::map<std::string, Held> readings;
    BootTime first_known;
    std::optional<BootTime> heard;
    bool offline = false;
    bool seen_online = false;
    bool behind_hub = false;

    /// A run of messages whose times were too old: how long it is, the last time, the first lag.
    int late_messages = 0;
    BootTime late_time;
    Duration lag{};

    Status told = Status::silent;
    bool told_problem = false;
    bool was_at_fault = false;
    Status since_status = Status::silent;
    BootTime since;
  };

  void observe(const Observation& message, BootTime now) {
    const std::string id(message.device);
    if (message.evidence == Evidence::removal) {
      devices.erase(id);
      return;
    }
    const bool is_new = !devices.contains(id);
    Device& device =
        devices.try_emplace(id, Device{.first_known = now, .since = now}).first->second;
    device.behind_hub = message.bridge.has_value();
    const bool proves_life = take_readings(device, message, now);
    take_evidence(device, message, proves_life, now);
    if (!device.listed && (message.creates || !device.readings.empty())) {
      device.listed = true;
      device.first_known = now;
      device.told = status(device, now) == "offline/bridge" ? Status::online : kind(device, now);
    }
    if (is_new && !device.listed && device.late_messages == 0) {
      devices.erase(id);
    } else {
      conclude(id, device, now, /*by_message=*/true);
    }
  }

  void set_broker(bool is_connected, BootTime now) {
    if (std::exchange(connected, is_connected) == is_connected) {
      return;
    }
    (connected ? broker_back_ : broker_lost_) = now;
    for (auto& [id, device] : devices) {
      if (!connected) {
        device.seen_online = false;
        mark_gap(device);
      }
    }
  }

  void set_hub(bool online, BootTime now) {
    if (online && hub_down_since) {
      hub_down_since.reset();
      hub_back_ = now;
    } else if (!online && !hub_down_since) {
      hub_down_since = now;
    }
  }

  void restart(BootTime now) {
    connected = true;
    set_broker(false, now);
    hub_back_ = {};
    for (auto& [id, device] : devices) {
      device.late_messages = 0;
      for (auto& [name, held] : device.readings) {
        held.came_live = false;
      }
    }
  }

  /// Tells what time has changed, and deletes what has been stale for long enough.
  void settle(BootTime now) {
    for (auto& [id, device] : devices) {
      std::erase_if(device.readings, [&](const auto& item) {
        return is_past_keeping(item.first, item.second, now);
      });
      conclude(id, device, now, /*by_message=*/false);
    }
    std::erase_if(devices, [&](const auto& item) {
      const Device& device = item.second;
      const bool has_timed_reading = std::ranges::any_of(
          device.readings,
          [this](const auto& reading) { return !ttl_of(reading.first).is_while_online(); });
      const BootTime idle_since = std::min(since(device, now), silent_at(device));
      const Duration kept = device.listed ? rules.keep_stale : Duration{1h};
      return !has_timed_reading && kind(device, now) != Status::online && now >= idle_since + kept;
    });
  }

  Texts readings(const Device& device, bool fresh, BootTime now) const {
    Texts texts;
    for (const auto& [name, held] : device.readings) {
      if (is_fresh(device, name, held, now) == fresh) {
        texts.emplace(name, held.json);
      }
    }
    return texts;
  }

  std::string status(const Device& device, BootTime now) const {
    if (device.offline) {
      return "offline/announced";
    }
    if (device.behind_hub && hub_down_since) {
      return "offline/bridge";
    }
    if (is_timed() ? device.heard && now < silent_at(device) : device.seen_online) {
      return "online";
    }
    if (!connected) {
      return "silent/broker";
    }
    return is_timed() && device.heard ? "silent/timeout" : "silent/unheard";
  }

  bool problem(const Device& device, BootTime now) const {
    return device.listed && (status(device, now) == "offline/bridge" || is_at_fault(device, now));
  }

  BootTime since(const Device& device, BootTime now) const {
    const Status present = kind(device, now);
    if (present == Status::silent && silent_at(device) <= now) {
      return silent_at(device);
    }
    if (present == device.since_status) {
      return device.since;
    }
    if (status(device, now) == "offline/bridge") {
      return *hub_down_since;
    }
    if (present == Status::silent) {
      return device.since_status == Status::online ? std::max(broker_lost_, started)
                                                   : device.heard.value_or(device.first_known);
    }
    return now;
  }

  Rules rules;
  std::map<std::string, Device> devices;
  BootTime started;
  bool connected = true;
  std::optional<BootTime> hub_down_since;
  /// What listeners must have been told.
  std::multiset<std::string> events;

 private:
  bool is_timed() const { return !rules.ttl.is_while_online(); }
  Duration timeout() const { return is_timed() ? rules.ttl.length() : Duration{5min}; }
  Ttl ttl_of(std::string_view name) const {
    return name.starts_with("slow") ? rules.slow_ttl : rules.ttl;
  }

  BootTime silent_at(const Device& device) const {
    return is_timed() && device.heard ? *device.heard + timeout() : BootTime{forever};
  }

  Status kind(const Device& device, BootTime now) const {
    const std::string text = status(device, now);
    if (text == "online") {
      return Status::online;
    }
    return text.starts_with("silent") ? Status::silent : Status::offline;
  }

  bool is_newly_known(const Device& device, BootTime now) const {
    return status(device, now) == "silent/unheard" &&
           now < device.heard.value_or(device.first_known) + timeout();
  }

  bool is_excused(const Device& device, BootTime now) const {
    const std::string text = status(device, now);
    if (text == "offline/bridge" || text == "silent/broker") {
      return true;
    }
    const BootTime back = std::max(broker_back_, device.behind_hub ? hub_back_ : BootTime{});
    return text.starts_with("silent") && device.told == Status::online &&
           (now < back + timeout() || (is_timed() && is_newly_known(device, now)));
  }

  bool is_at_fault(const Device& device, BootTime now) const {
    return kind(device, now) != Status::online &&
           (device.was_at_fault || (!is_excused(device, now) && !is_newly_known(device, now)));
  }

  void conclude(const std::string& id, Device& device, BootTime now, bool by_message) {
    const Status present = kind(device, now);
    const bool excused = is_excused(device, now);
    const bool is_problem = problem(device, now);
    device.was_at_fault = device.listed && is_at_fault(device, now);
    if (present != device.since_status && (present != Status::silent || !excused)) {
      device.since = by_message && device.offline ? now : since(device, now);
      device.since_status = present;
    }
    if (!excused && std::exchange(device.told, present) != present && device.listed) {
      events.insert(id + " " + status(device, now));
    }
    if (std::exchange(device.told_problem, is_problem) != is_problem) {
      events.insert(id + (is_problem ? " problem" : " no problem"));
    }
  }

  bool is_fresh(const Device& device, std::string_view name, const Held& held, BootTime now) const {
    if (ttl_of(name).is_while_online()) {
      return kind(device, now) == Status::online && !held.after_gap;
    }
    return held.has_age && now < held.at + ttl_of(name).length();
  }

  bool is_past_keeping(std::string_view name, const Held& held, BootTime now) const {
    const Duration fresh_for = held.has_age ? ttl_of(name).length() : Duration{};
    return !ttl_of(name).is_while_online() && now >= held.at + fresh_for + rules.keep_stale;
  }

  static void mark_gap(Device& device) {
    for (auto& [name, held] : device.readings) {
      held.after_gap = true;
    }
  }

  bool may_be_outdated(const Device& device, const std::string& name, BootTime now) const {
    const Held& held = device.readings.at(name);
    return held.after_gap || !held.came_live || !is_fresh(device, name, held, now);
  }

  void take_deletion(Device& device, const FieldChange& change, std::optional<BootTime> dated,
                     bool replayed, BootTime now, const std::set<std::string>& just_set) const {
    const std::string name(change.name);
    std::erase_if(device.readings, [&](const auto& item) {
      const auto& [held_name, held] = item;
      if (held_name != name && !held_name.starts_with(name + ".")) {
        return false;
      }
      if (dated) {
        return !held.has_age || held.at <= *dated;
      }
      return !replayed || just_set.contains(held_name) || may_be_outdated(device, held_name, now);
    });
  }

  /// Returns false if the value is dropped for its time.
  bool take_value(Device& device, const FieldChange& change, std::optional<BootTime> dated,
                  bool replayed, BootTime now, std::set<std::string>& just_set) const {
    const std::string name(change.name);
    Held incoming{json_of(*change.value), dated.value_or(now), dated || !replayed, !replayed};
    const auto found = device.readings.find(name);
    Held* held = found == device.readings.end() ? nullptr : &found->second;
    const bool confirms = replayed && held != nullptr && held->json == incoming.json;
    if (confirms) {
      held->after_gap = false;
    }
    if (dated && ((held != nullptr && held->has_age && *dated < held->at) ||
                  is_past_keeping(name, incoming, now))) {
      return false;
    }
    if (dated && confirms && held->has_age && held->at == *dated) {
      return true;
    }
    if (!dated && replayed && held != nullptr) {
      const bool is_leftover = std::exchange(held->last_replay, incoming.json) == incoming.json;
      if (confirms || is_leftover || !may_be_outdated(device, name, now)) {
        return true;
      }
    }
    incoming.last_replay = replayed ? incoming.json : (held != nullptr ? held->last_replay : "");
    device.readings[name] = incoming;
    just_set.insert(name);
    return true;
  }

  /// Returns how many values were dropped for their time.
  std::size_t take_fields(Device& device, const Observation& message, bool by_arrival,
                          BootTime now) const {
    std::size_t late = 0;
    std::set<std::string> just_set;
    for (const FieldChange& change : message.fields) {
      std::optional<BootTime> dated;
      if (change.measured && !by_arrival) {
        dated = change.measured->boot_time();
      }
      if (!change.value) {
        take_deletion(device, change, dated, message.replayed, now, just_set);
      } else if (!take_value(device, change, dated, message.replayed, now, just_set)) {
        ++late;
      }
    }
    return late;
  }

  /// Returns whether the message can still be a sign of life.
  bool take_readings(Device& device, const Observation& message, BootTime now) const {
    const std::size_t late = take_fields(device, message, /*by_arrival=*/false, now);
    const std::size_t values = count_values(message);
    if (message.replayed || values == 0 || !message.fields.front().measured) {
      return true;
    }
    if (late == 0) {
      device.late_messages = 0;
      return true;
    }
    const BootTime stated = message.fields.front().measured->boot_time();
    if (device.late_messages == 0 || stated < device.late_time ||
        std::chrono::abs(now - stated - device.lag) > 5s) {
      device.late_messages = 1;
      device.lag = now - stated;
    } else if (stated > device.late_time) {
      ++device.late_messages;
    }
    device.late_time = stated;
    if (device.late_messages >= 3) {
      take_fields(device, message, /*by_arrival=*/true, now);
      return true;
    }
    return late < values || std::ranges::none_of(device.readings, [this](const auto& reading) {
             return ttl_of(reading.first).is_while_online();
           });
  }

  static std::size_t count_values(const Observation& message) {
    return static_cast<std::size_t>(std::ranges::count_if(
        message.fields, [](const FieldChange& change) { return change.value.has_value(); }));
  }

  static void take_evidence(Device& device, const Observation& message, bool proves_life,
                            BootTime now) {
    if (message.evidence == Evidence::gap) {
      mark_gap(device);
      return;
    }
    if (message.evidence == Evidence::offline) {
      device.offline = true;
      return;
    }
    const bool has_value = count_values(message) > 0;
    const bool is_live = !message.replayed && proves_life;
    if (message.evidence == Evidence::online || (is_live && has_value)) {
      device.offline = false;
    }
    if (is_live) {
      device.heard = now;
    } else if (message.replayed && has_value && message.fields.front().measured) {
      device.heard =
          std::max(device.heard, std::optional{message.fields.front().measured->boot_time()});
    }
    if (!device.offline && (is_live || message.evidence == Evidence::online)) {
      device.seen_online = true;
    }
  }

  BootTime broker_lost_;
  BootTime broker_back_;
  BootTime hub_back_;
};

}  // namespace edgestate::test
