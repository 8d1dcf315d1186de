#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "rig.hpp"

namespace edgestate::test {

/// The rules of readings and status for groups with a timed TTL, written the plain way.
class Model {
 public:
  struct Rules {
    Duration ttl{};
    /// For the fields whose names start with "slow".
    Duration slow_ttl{};
    Duration keep_stale{};
  };

  struct Held {
    std::string json;
    /// When it was measured or, without an age, when it came.
    BootTime at;
    bool has_age = true;
  };

  struct Device {
    std::map<std::string, Held> readings;
    std::optional<BootTime> heard;
    bool offline = false;
    /// When it was created, went offline, or last said that it is online.
    BootTime word_at;
  };

  void apply(const Update& update, BootTime now) {
    const std::string id(update.device);
    if (update.removes) {
      devices.erase(id);
      return;
    }
    const bool is_new = !devices.contains(id);
    Device& device = devices.try_emplace(id, Device{.word_at = now}).first->second;
    for (const FieldChange& change : update.fields) {
      apply_field(device, change, update.replayed, now);
    }
    apply_availability(device, update, now);
    if (is_new && device.readings.empty() && !update.creates) {
      devices.erase(id);
    }
  }

  /// Deletes what has been stale for long enough.
  void age(BootTime now) {
    for (auto& [id, device] : devices) {
      std::erase_if(device.readings, [&](const auto& item) {
        const auto& [name, held] = item;
        return now >= held.at + (held.has_age ? ttl_of(name) : Duration{}) + rules.keep_stale;
      });
    }
    std::erase_if(devices, [&](const auto& item) {
      const Device& device = item.second;
      return device.readings.empty() && status(device, now) != "online" &&
             now >= not_online_since(device) + rules.keep_stale;
    });
  }

  Texts readings(const Device& device, bool fresh, BootTime now) const {
    Texts texts;
    for (const auto& [name, held] : device.readings) {
      if (is_fresh(name, held, now) == fresh) {
        texts.emplace(name, held.json);
      }
    }
    return texts;
  }

  std::string status(const Device& device, BootTime now) const {
    if (device.offline) {
      return "offline/announced";
    }
    if (!device.heard) {
      return "silent/unheard";
    }
    return now < *device.heard + rules.ttl ? "online" : "silent/timeout";
  }

  Rules rules;
  std::map<std::string, Device> devices;

 private:
  Duration ttl_of(std::string_view name) const {
    return name.starts_with("slow") ? rules.slow_ttl : rules.ttl;
  }

  bool is_fresh(std::string_view name, const Held& held, BootTime now) const {
    return held.has_age && now < held.at + ttl_of(name);
  }

  BootTime not_online_since(const Device& device) const {
    if (!device.heard) {
      return device.word_at;
    }
    const BootTime silent_at = *device.heard + rules.ttl;
    return device.offline ? std::min(silent_at, device.word_at) : silent_at;
  }

  void apply_field(Device& device, const FieldChange& change, bool replayed, BootTime now) const {
    const Held incoming{change.value ? json_of(*change.value) : "",
                        change.measured ? change.measured->boot_time() : now,
                        change.measured || !replayed};
    const auto gives_way = [&](const std::string& name, const Held& held) {
      if (incoming.has_age) {
        return !held.has_age || held.at <= incoming.at;
      }
      return held.json != incoming.json && !is_fresh(name, held, now);
    };
    const std::string name(change.name);
    if (!change.value) {
      std::erase_if(device.readings, [&](const auto& item) {
        return (item.first == name || item.first.starts_with(name + ".")) &&
               gives_way(item.first, item.second);
      });
    } else if (!device.readings.contains(name) || gives_way(name, device.readings.at(name))) {
      device.readings[name] = incoming;
    }
  }

  static void apply_availability(Device& device, const Update& update, BootTime now) {
    if (update.availability == Availability::offline) {
      device.word_at = device.offline ? device.word_at : now;
      device.offline = true;
      return;
    }
    for (const FieldChange& change : update.fields) {
      if (change.value && !update.replayed) {
        device.offline = false;
      } else if (change.value && change.measured) {
        device.heard = std::max(device.heard, std::optional{change.measured->boot_time()});
      }
    }
    if (update.availability == Availability::online) {
      device.offline = false;
      device.word_at = now;
    }
    if (!update.replayed) {
      device.heard = now;
    }
  }
};

}  // namespace edgestate::test
