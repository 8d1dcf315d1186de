#include "gateway/history/recent_points.hpp"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <limits>
#include <tuple>

#include "gateway/history/freshness.hpp"

namespace edgestate::history {
namespace {

constexpr std::size_t buckets_for_series = 2;
constexpr std::size_t counts_for_series = 8;
constexpr std::size_t eviction_candidates = 16;
constexpr unsigned refusals_between_idle_checks = 64;
constexpr Duration idle_series_time = std::chrono::hours{24};
constexpr std::uint32_t no_gap = std::numeric_limits<std::uint32_t>::max();

std::uint64_t key_of(std::string_view text, std::uint64_t seed) {
  return XXH64(text.data(), text.size(), seed);
}

/// Spreads keys over a table without a division.
std::size_t place_of(std::uint64_t key, std::size_t size) {
  return static_cast<std::size_t>((key >> 32) * size >> 32);
}

}  // namespace

struct RecentPoints::Series {
  Key device = 0;
  Key field = 0;
  Index next = no_series;
  std::uint16_t size = 0;
  std::uint16_t oldest = 0;
  BootTime asked = BootTime::min();
  BootTime written = BootTime::min();
  /// When the last point turns or turned stale.
  BootTime fresh_until = BootTime::min();
  // The points are held as parallel arrays, since a third of a `Point` is padding.
  std::array<std::uint8_t, points_in_series> kinds{};
  std::array<BootTime, points_in_series> times{};
  std::array<std::uint64_t, points_in_series> bits{};
  /// For each point but the last: the milliseconds until it turned stale, or `no_gap` if the next
  /// point came first.
  std::array<std::uint32_t, points_in_series> stale_after{};

  std::size_t slot_of(std::size_t age_order) const {
    return (oldest + age_order) % points_in_series;
  }

  Point point(std::size_t age_order) const {
    const std::size_t slot = slot_of(age_order);
    const std::array<Number, 3> as_each{std::bit_cast<std::int64_t>(bits[slot]), bits[slot],
                                        std::bit_cast<double>(bits[slot])};
    return {times[slot], as_each[kinds[slot]]};
  }

  void append(Point added, BootTime now) {
    if (size > 0) {
      const Point last = point(size - 1U);
      if (added.at < last.at || (added.at == last.at && added.value == last.value)) {
        return;
      }
      const Duration fresh_for = std::clamp(fresh_until, last.at, added.at) - last.at;
      stale_after[slot_of(size - 1U)] =
          fresh_until >= added.at
              ? no_gap
              : static_cast<std::uint32_t>(std::min<std::int64_t>(fresh_for.count(), no_gap - 1));
    }
    fresh_until = BootTime::max();
    const std::size_t slot = slot_of(size);
    kinds[slot] = static_cast<std::uint8_t>(added.value.index());
    times[slot] = added.at;
    bits[slot] =
        std::visit([](auto held) { return std::bit_cast<std::uint64_t>(held); }, added.value);
    if (size < points_in_series) {
      ++size;
    } else {
      oldest = static_cast<std::uint16_t>((slot + 1) % points_in_series);
    }
    written = now;
  }

  void note_freshness(const Reading& reading, BootTime now) {
    const auto number = number_in(reading.value);
    if (!number) {
      return;
    }
    // Fresh again with no new measurement, as after a retained message.
    if (reading.fresh && fresh_until <= now) {
      append({now, *number}, now);
    }
    fresh_until = end_of_freshness(reading, fresh_until, now);
  }

  Chart chart(BootTime now) const {
    Chart result;
    for (std::size_t i = 0; i < size; ++i) {
      const BootTime at = times[slot_of(i)];
      result.points.push_back(point(i));
      if (i + 1 == size && fresh_until <= now) {
        result.gaps.push_back({std::max(at, fresh_until), std::nullopt});
      } else if (i + 1 < size && stale_after[slot_of(i)] != no_gap) {
        result.gaps.push_back({at + Duration{stale_after[slot_of(i)]}, times[slot_of(i + 1)]});
      }
    }
    return result;
  }
};

RecentPoints::RecentPoints(std::uint64_t most_bytes, std::uint64_t seed)
    : seed_(seed),
      capacity_(static_cast<std::size_t>(
          std::min(most_bytes, limits::most_memory / 2) /
          (sizeof(Series) + sizeof(Index) * (1 + buckets_for_series + counts_for_series)))),
      buckets_(capacity_ * buckets_for_series, no_series),
      series_counts_(capacity_ * counts_for_series) {
  series_.reserve(capacity_);
  free_.reserve(capacity_);
}

RecentPoints::~RecentPoints() = default;

RecentPoints::Chart RecentPoints::ask(const DeviceView& device, std::string_view field) {
  if (capacity_ == 0) {
    return {};
  }
  std::optional<Number> number;
  Moment measured;
  device.for_each_reading([&](const Reading& reading) {
    if (reading.name == field) {
      number = number_in(reading.value);
      measured = reading.stamp.measured;
    }
  });
  const Key device_key = key_of(device.id(), seed_);
  const Key field_key = key_of(field, device_key);
  Series* series = find(field_key);
  if (series == nullptr && number) {
    if (series_in_use() == capacity_) {
      remove_least_wanted();
    }
    series = &add(device_key, field_key);
    if (measured.is_known()) {
      series->append({measured.boot_time(), *number}, device.now());
    }
  }
  if (series == nullptr) {
    return {};
  }
  series->asked = device.now();
  update(device);
  return series->chart(device.now());
}

void RecentPoints::update(const DeviceView& device, std::span<const FieldChange> fields) {
  if (capacity_ == 0) {
    return;
  }
  const Key device_key = key_of(device.id(), seed_);
  if (series_in_use() == capacity_ && series_count(device_key) == 0) {
    if (++turned_away_ % refusals_between_idle_checks == 0) {
      remove_one_if_idle(device.now());
    }
    return;
  }
  for (const FieldChange& change : fields) {
    take(device_key, change, device.now());
  }
  if (std::uint32_t left = series_count(device_key); left > 0) {
    device.scan_readings([&](const Reading& reading) {
      if (Series* series = find(key_of(reading.name, device_key))) {
        series->note_freshness(reading, device.now());
        --left;
      }
      return left > 0;
    });
  }
}

void RecentPoints::take(Key device, const FieldChange& change, BootTime now) {
  const Key field = key_of(change.name, device);
  if (!change.value) {
    remove(field);
    return;
  }
  const auto number = number_in(*change.value);
  Series* series = find(field);
  if (!number || !change.measured || !change.measured->is_known()) {
    if (series != nullptr) {
      series->fresh_until = std::min(series->fresh_until, now);
    }
    return;
  }
  if (series == nullptr && series_in_use() < capacity_ &&
      series_count(device) < unasked_series_of_device) {
    series = &add(device, field);
  }
  if (series != nullptr) {
    series->append({change.measured->boot_time(), *number}, now);
  }
}

void RecentPoints::remove(const DeviceView& device) {
  const Key device_key = key_of(device.id(), seed_);
  if (capacity_ > 0 && series_count(device_key) > 0) {
    device.for_each_reading(
        [&](const Reading& reading) { remove(key_of(reading.name, device_key)); });
  }
}

void RecentPoints::rename(std::string_view from, const DeviceView& device) {
  if (capacity_ == 0) {
    return;
  }
  const Key old_device = key_of(from, seed_);
  const Key new_device = key_of(device.id(), seed_);
  device.for_each_reading([&](const Reading& reading) {
    const Series* old = find(key_of(reading.name, old_device));
    if (old == nullptr) {
      return;
    }
    Series moved = *old;
    remove(moved.field);
    moved.device = new_device;
    moved.field = key_of(reading.name, new_device);
    moved.next = no_series;
    remove(moved.field);
    add(moved.device, moved.field) = moved;
  });
}

std::size_t RecentPoints::series_in_use() const {
  return series_.size() - free_.size();
}

std::uint32_t& RecentPoints::series_count(Key device) {
  return series_counts_[place_of(device, series_counts_.size())];
}

RecentPoints::Index& RecentPoints::link_to(Key field) {
  Index* link = &buckets_[place_of(field, buckets_.size())];
  while (*link != no_series && series_[*link].field != field) {
    link = &series_[*link].next;
  }
  return *link;
}

RecentPoints::Series* RecentPoints::find(Key field) {
  const Index index = link_to(field);
  return index == no_series ? nullptr : &series_[index];
}

RecentPoints::Series& RecentPoints::add(Key device, Key field) {
  if (free_.empty()) {
    free_.push_back(static_cast<Index>(series_.size()));
    series_.emplace_back();
  }
  const Index index = free_.back();
  free_.pop_back();
  series_[index] = {.device = device, .field = field};
  link_to(field) = index;
  ++series_count(device);
  return series_[index];
}

void RecentPoints::remove(Key field) {
  Index& link = link_to(field);
  if (link != no_series) {
    const Series& series = series_[link];
    --series_count(series.device);
    free_.push_back(link);
    link = series.next;
  }
}

// The next candidate for eviction, round robin. Call it only while every series is in use.
RecentPoints::Series& RecentPoints::next_in_turn() {
  turn_ = (turn_ + 1) % capacity_;
  return series_[turn_];
}

void RecentPoints::remove_least_wanted() {
  const Series* least = &next_in_turn();
  for (std::size_t i = 1; i < eviction_candidates; ++i) {
    const Series& other = next_in_turn();
    if (std::tie(other.asked, other.written) < std::tie(least->asked, least->written)) {
      least = &other;
    }
  }
  remove(least->field);
}

// Frees the series of dead sensors, and of fields that the store has dropped as stale.
void RecentPoints::remove_one_if_idle(BootTime now) {
  const Series& series = next_in_turn();
  if (std::max(series.asked, series.written) < now - idle_series_time) {
    remove(series.field);
  }
}

}  // namespace edgestate::history
