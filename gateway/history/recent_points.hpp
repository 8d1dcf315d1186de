#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "gateway/core/numbers.hpp"
#include "storage/live/device_view.hpp"

namespace edgestate::history {

/// The latest numeric readings of as many fields as fit, for charts.
///
/// All memory is set aside at the start, as series of one size. Fields take free series as they
/// come. Once none is free, a field gets one only when a client asks for it, and takes it from a
/// field that nobody has asked for lately. Evicting on every message would leave a large fleet with
/// no history at all. A message from a device with no series costs one hash and one look-up.
///
/// Series are known by seeded 64-bit hashes, not by names, which would take a fifth of the memory.
class RecentPoints {
 public:
  static constexpr std::size_t points_in_series = 120;
  /// So that one device with thousands of fields does not take every series unasked.
  static constexpr std::size_t unasked_series_of_device = 64;

  struct Point {
    BootTime at;
    Number value;
  };

  /// A time in which the field had no fresh reading. `to` is none while it lasts.
  struct Gap {
    BootTime from;
    std::optional<BootTime> to;
  };

  /// Both oldest first.
  struct Chart {
    std::vector<Point> points;
    std::vector<Gap> gaps;
  };

  RecentPoints(std::uint64_t most_bytes, std::uint64_t seed);
  ~RecentPoints();
  RecentPoints(const RecentPoints&) = delete;
  RecentPoints& operator=(const RecentPoints&) = delete;

  bool has_room_for_any() const { return capacity_ > 0; }

  /// The field's chart. A numeric field that was not being recorded is from now on.
  Chart ask(const DeviceView& device, std::string_view field);

  /// Takes the device's new readings, if any, and notes which of its fields are fresh.
  void update(const DeviceView& device, std::span<const FieldChange> fields = {});
  void remove(const DeviceView& device);
  void rename(std::string_view from, const DeviceView& device);

 private:
  using Key = std::uint64_t;
  using Index = std::uint32_t;
  struct Series;

  static constexpr Index no_series = ~Index{0};

  void take(Key device, const FieldChange& change, BootTime now);
  std::size_t series_in_use() const;
  std::uint32_t& series_count(Key device);
  Index& link_to(Key field);
  Series* find(Key field);
  Series& add(Key device, Key field);
  void remove(Key field);
  Series& next_in_turn();
  void remove_least_wanted();
  void remove_one_if_idle(BootTime now);

  std::uint64_t seed_;
  std::size_t capacity_;
  std::vector<Series> series_;
  std::vector<Index> free_;
  /// Chains of series, by the field's key.
  std::vector<Index> buckets_;
  /// How many series each device has, by its hash. Devices can collide, so only a zero is exact.
  std::vector<std::uint32_t> series_counts_;
  std::size_t turn_ = 0;
  unsigned turned_away_ = 0;
};

}  // namespace edgestate::history
