#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "gateway/core/numbers.hpp"
#include "storage/live/store.hpp"

namespace edgestate::history {

/// The latest numeric readings of as many fields as fit, for charts.
///
/// All memory is set aside at the start, as series of one size. Fields take free series as they
/// come. Once none is free, only a field that someone asks for gets one, from a field that nobody
/// has asked for lately: taking turns by recent use would leave a large fleet with no history at
/// all. A message from a device with no series then costs one hash and one look-up.
///
/// Series are known by seeded 64-bit hashes, not by names, which would take a fifth of the memory.
class RecentPoints : public ChangeListener {
 public:
  static constexpr std::size_t points_in_series = 120;
  /// So that one device with thousands of fields does not take every series unasked.
  static constexpr std::size_t unasked_series_of_device = 64;

  struct Point {
    BootTime at;
    Number value;
  };

  /// Listens to the store, unless `most_bytes` has no room for a series.
  RecentPoints(Store& store, std::uint64_t most_bytes, std::uint64_t seed);
  ~RecentPoints() override;
  RecentPoints(const RecentPoints&) = delete;
  RecentPoints& operator=(const RecentPoints&) = delete;

  /// The field's points, oldest first. From now on the field is recorded, if it is numeric.
  std::vector<Point> ask(const DeviceView& device, std::string_view field);

  void on_update(const DeviceView& device, std::span<const FieldChange> fields) override;
  void on_remove(const DeviceView& device, Removal cause) override;

 private:
  using Key = std::uint64_t;
  using Index = std::uint32_t;
  struct Series;

  static constexpr Index no_series = ~Index{0};

  std::size_t series_in_use() const;
  std::uint32_t& series_count(Key device);
  Index& link_to(Key field);
  Series* find(Key field);
  Series& add(Key device, Key field);
  void remove(Key field);
  Series& next_in_turn();
  void remove_least_wanted();
  void remove_one_if_idle(BootTime now);

  Store& store_;
  std::uint64_t seed_;
  std::size_t capacity_;
  std::vector<Series> series_;
  std::vector<Index> free_;
  /// Chains of series, by the field's key.
  std::vector<Index> buckets_;
  /// By the device's key. Devices can share a count, so only a zero is certain.
  std::vector<std::uint32_t> series_counts_;
  std::size_t turn_ = 0;
  unsigned turned_away_ = 0;
};

}  // namespace edgestate::history
