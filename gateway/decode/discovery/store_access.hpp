#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/decode/environment.hpp"
#include "gateway/decode/verdict.hpp"

namespace edgestate::decode::discovery {

/// The store, at the time of the message in hand.
struct StoreAccess {
  std::optional<DeviceView> find(std::string_view id) const {
    return environment.store.find(id, now, Scope::stored);
  }

  /// None for a placeholder too.
  std::optional<DeviceView> find_device(std::string_view id) const {
    const std::optional<DeviceView> found = find(id);
    return found && !found->facts().placeholder ? found : std::nullopt;
  }

  std::string note(std::string_view id, std::string_view key) const {
    const std::optional<DeviceView> found = find(id);
    return found ? found->note(key).value_or("") : "";
  }

  /// The ids of the devices and placeholders that start with the prefix.
  std::vector<std::string> ids_from(std::string_view prefix) const {
    std::vector<std::string> ids;
    environment.store.scan(prefix, now, Scope::stored, [&](const DeviceView& device) {
      const bool fits = device.id().starts_with(prefix);
      if (fits) {
        ids.emplace_back(device.id());
      }
      return fits;
    });
    return ids;
  }

  Verdict observe(const Observation& observation) const {
    return verdict_of(environment.effects.observe(observation, now).outcome);
  }

  /// Sets a durable note, or deletes it if there is no text.
  Verdict set_note(std::string_view id, std::string_view key, std::string_view text,
                   Observation observation = {.evidence = Evidence::none}) const {
    const NoteChange note{key, text.empty() ? std::nullopt : std::optional(text), true};
    observation.device = id;
    observation.notes = {&note, 1};
    // What is replayed must not evict what was heard live.
    observation.replayed = replayed;
    return observe(observation);
  }

  const Environment& environment;
  BootTime now;
  bool replayed = true;
};

}  // namespace edgestate::decode::discovery
