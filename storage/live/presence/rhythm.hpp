#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "storage/live/time.hpp"

namespace edgestate::live {

/// What six bytes can hold of the gaps between a device's reports. docs/concepts.md gives the rule.
class Rhythm {
 public:
  using Saved = std::array<std::uint16_t, 4>;

  Rhythm() = default;
  explicit Rhythm(const Saved& saved);
  Saved save() const;

  /// The device was heard at these two times, and not between them though it could have been.
  void learn(BootTime from, BootTime to);
  /// The same, but messages may have been missed, so the gap's length teaches nothing.
  void skip(BootTime from, BootTime to);

  /// None until gaps of 26 hours in all have been learned.
  std::optional<Duration> timeout() const;
  std::optional<Duration> usual_gap() const;
  /// Whether the device has been heard over more than a day.
  bool spans_a_day() const;

 private:
  /// Twelve bits each. The gaps are in the code of `gap_code`, and the others count minutes.
  enum Part : std::uint8_t { usual, longest, minutes_learned, minutes_spanned };

  unsigned get(Part part) const;
  void set(Part part, std::int64_t value);

  std::array<std::uint8_t, 6> bits_{};
};

}  // namespace edgestate::live
