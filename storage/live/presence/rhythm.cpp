#include "storage/live/presence/rhythm.hpp"

#include <algorithm>
#include <bit>

namespace edgestate::live {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t learning_minutes = std::chrono::minutes{26h}.count();
constexpr std::int64_t minutes_in_a_day = std::chrono::minutes{24h}.count();
constexpr Duration shortest_timeout = 1min;
constexpr Duration longest_timeout = std::chrono::days{7};
constexpr Duration half_life = std::chrono::days{3};
/// Messages this close together are one report.
constexpr Duration burst = 2s;
/// Messages this close together are probably one report, if the usual gap is far longer.
constexpr Duration slow_burst = 15s;

constexpr int codes_per_doubling = 128;
constexpr std::int64_t largest_part = 4095;

/// Encodes a gap like a small float: an exponent, then seven bits of mantissa. The code is nearly
/// logarithmic, so adding `codes_per_doubling` to it doubles the gap.
std::int64_t gap_code(Duration gap) {
  const auto length = static_cast<std::uint64_t>(std::max<std::int64_t>(gap.count(), 128));
  const int shift = static_cast<int>(std::bit_width(length)) - 8;
  return std::int64_t{shift} * codes_per_doubling + static_cast<std::int64_t>(length >> shift);
}

Duration gap_of(std::int64_t code) {
  const std::int64_t shift = std::max<std::int64_t>(code / codes_per_doubling - 1, 0);
  return Duration{(code - shift * codes_per_doubling) << shift};
}

/// Counted by the boundaries crossed, so that many short gaps add up without rounding errors.
std::int64_t periods_between(BootTime from, BootTime to, Duration period) {
  return (to + forever).time_since_epoch() / period - (from + forever).time_since_epoch() / period;
}

/// A running median: `usual` moves a small step towards each new gap. Gaps within a report of
/// several messages outnumber those between reports, so they get a much smaller step.
std::int64_t step_towards(std::int64_t usual, std::int64_t gap) {
  const bool is_within_report = gap_of(gap) < std::min(slow_burst, gap_of(usual) / 16);
  const std::int64_t largest = is_within_report ? 1 : 24;
  return usual + std::clamp(gap - usual, -largest, largest);
}

}  // namespace

Rhythm::Rhythm(const Saved& saved) {
  for (const Part part : {usual, longest, minutes_learned, minutes_spanned}) {
    set(part, saved[part]);
  }
}

Rhythm::Saved Rhythm::save() const {
  Saved saved{};
  for (const Part part : {usual, longest, minutes_learned, minutes_spanned}) {
    saved[part] = static_cast<std::uint16_t>(get(part));
  }
  return saved;
}

unsigned Rhythm::get(Part part) const {
  const unsigned high = bits_[4 + part / 2] >> (part % 2 * 4) & 15U;
  return high << 8 | bits_[part];
}

void Rhythm::set(Part part, std::int64_t value) {
  const auto bits = static_cast<unsigned>(std::clamp<std::int64_t>(value, 0, largest_part));
  const int shift = part % 2 * 4;
  std::uint8_t& high = bits_[4 + part / 2];
  bits_[part] = static_cast<std::uint8_t>(bits);
  high = static_cast<std::uint8_t>((high & ~(15U << shift)) | (bits >> 8) << shift);
}

void Rhythm::skip(BootTime from, BootTime to) {
  set(minutes_spanned,
      std::min(get(minutes_spanned) + periods_between(from, to, 1min), minutes_in_a_day + 1));
}

void Rhythm::learn(BootTime from, BootTime to) {
  skip(from, to);
  // Cap the gap: a silence far past the timeout was a failure, and learning all of it would hide
  // the next failure for weeks.
  const Duration most = 2 * timeout().value_or(std::chrono::minutes{learning_minutes});
  const std::int64_t gap = gap_code(std::min(to - from, most));
  // The first gaps are often the short ones of a device connecting. Small steps from there would
  // take a slow device weeks, so `usual` jumps to the first long gap.
  const bool was_connecting = !timeout() && gap_of(get(usual)) < slow_burst &&
                              to - from > 4 * std::chrono::minutes{get(minutes_learned)};
  set(minutes_learned,
      std::min(get(minutes_learned) + periods_between(from, to, 1min), learning_minutes));

  const std::int64_t faded =
      get(longest) - periods_between(from, to, half_life / codes_per_doubling);
  set(longest, std::max(faded, gap));

  if (to - from >= burst) {
    const std::int64_t held = get(usual);
    set(usual, held == 0 || (was_connecting && gap > held) ? gap : step_towards(held, gap));
  }
}

std::optional<Duration> Rhythm::timeout() const {
  if (get(minutes_learned) < learning_minutes) {
    return std::nullopt;
  }
  const Duration timeout =
      std::chrono::ceil<std::chrono::seconds>(2 * (gap_of(get(longest)) + gap_of(get(usual))));
  return std::clamp(timeout, shortest_timeout, longest_timeout);
}

std::optional<Duration> Rhythm::usual_gap() const {
  if (get(usual) == 0) {
    return std::nullopt;
  }
  // The encoding is accurate to 1 part in 128, so snap to a whole hour or minute within 1%.
  const Duration gap = gap_of(get(usual));
  for (const Duration rounded : {Duration{std::chrono::round<std::chrono::hours>(gap)},
                                 Duration{std::chrono::round<std::chrono::minutes>(gap)}}) {
    if (std::chrono::abs(rounded - gap) <= gap / 100) {
      return rounded;
    }
  }
  return std::chrono::round<std::chrono::seconds>(gap);
}

bool Rhythm::spans_a_day() const {
  return get(minutes_spanned) > minutes_in_a_day;
}

}  // namespace edgestate::live
