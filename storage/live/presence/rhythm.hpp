#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "storage/live/time.hpp"

namespace edgestate::live {

/// Learns a device's timeout from the gaps between its reports, in six bytes. docs/concepts.md
/// gives the rule.
class Rhythm {
 public:
  using Saved = std::array<std::uint16_t, 4>;

  Rhythm() = default;
  explicit Rhythm(const Saved& saved);
  Saved save() const;

  /// Learns from the gap between two consecutive reports, with no outage in between.
  void learn(BootTime from, BootTime to);
  /// Counts the time towards `spans_a_day` only, for a gap in which messages may have been missed.
  void skip(BootTime from, BootTime to);

  /// None until gaps of 26 hours in all have been learned.
  std::optional<Duration> timeout() const;
  std::optional<Duration> usual_gap() const;
  /// Whether the device has been heard over more than a day.
  bool spans_a_day() const;

 private:
  /// Twelve bits each. `usual` and `longest` are encoded by `gap_code`; the others are minutes.
  enum Part : std::uint8_t { usual, longest, minutes_learned, minutes_spanned };

  unsigned get(Part part) const;
  void set(Part part, std::int64_t value);

  std::array<std::uint8_t, 6> bits_{};
};

}  // namespace edgestate::live
