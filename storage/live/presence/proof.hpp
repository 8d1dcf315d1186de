#pragma once

#include <cstdint>
#include <optional>

#include "storage/live/update.hpp"

namespace edgestate::live {

/// What a message proves. `proof_of` is the one place that decides it.
struct Proof {
  /// What kind of readings it carries, which decides how they merge with the stored ones.
  enum class Readings : std::uint8_t { reported, complete, cached, guessed, corrected };
  /// Whether it is a sign of life. `if_news`: only if the device was never heard, or is offline.
  enum class Alive : std::uint8_t { no, yes, if_news };
  /// What it says of availability.
  enum class Word : std::uint8_t { none, online, asleep, offline, offline_with_bridge, forget };

  Readings readings = Readings::reported;
  Alive alive = Alive::no;
  Word word = Word::none;
  /// Whether a live reading in it shows that the device is no longer offline.
  bool reading_ends_offline = false;
  bool creates = false;
  bool gap = false;
  /// For corrected readings: their origin, and the time of those that have none of their own.
  std::optional<Origin> origin;
  std::optional<Moment> measured;
};

Proof proof_of(const Observation& observation);

/// These two split an `Update` into the proof and the observation that the write path takes.
Proof proof_of(const Update& update);
Observation observation_of(const Update& update);

}  // namespace edgestate::live
