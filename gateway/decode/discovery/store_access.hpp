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
  std::optional<DeviceView> find(std::string_view id) const { return environment.find(id, now); }

  /// None for a placeholder too.
  std::optional<DeviceView> find_device(std::string_view id) const {
    const std::optional<DeviceView> found = find(id);
    return found && !found->facts().placeholder ? found : std::nullopt;
  }

  std::string note(std::string_view id, std::string_view key) const {
    return environment.note_of(id, key, now);
  }

  std::vector<std::string> ids_from(std::string_view prefix) const {
    return environment.ids_from(prefix, now);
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
