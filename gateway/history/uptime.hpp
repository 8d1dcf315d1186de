#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gateway/history/archive.hpp"
#include "storage/live/device_view.hpp"

namespace edgestate::history {

/// When devices first appeared, so that the time before does not count as uptime. A device that is
/// not among them counts from the start of the history.
class Arrivals {
 public:
  static constexpr std::size_t most = 4096;

  explicit Arrivals(Records& records) : records_(records) {}

  /// `at`, like every date in this class, is a saved date (see timeline.hpp).
  void add(std::string_view id, WallTime at);
  std::optional<WallTime> find(std::string_view id) const;
  void rename(std::string_view from, std::string_view to);
  void remove(std::string_view id) { records_.erase(id); }
  void drop_before(WallTime date);

 private:
  Records& records_;
};

struct Uptime {
  /// The time in which the gateway could see the device, and how much of that it was down.
  Duration seen{};
  Duration down{};
  std::uint64_t outages = 0;
};

/// The outages of one stretch of time, arranged for working out uptimes. Its dates are shown ones.
class Downtimes {
 public:
  struct Span {
    WallTime from;
    WallTime to;
  };

  /// `done` is called later, with why the file could not be read if it could not.
  using Done = std::function<void(std::shared_ptr<const Downtimes>, std::optional<std::string>)>;
  static void read(const Archive& archive, Span window, Done done);

  /// None if the gateway has not been able to see the device, or has had no word of it.
  std::optional<Uptime> uptime_of(const DeviceView& device, const Arrivals& arrivals) const;

 private:
  class Reader;

  struct Entry : Span {
    /// A hash of the id.
    std::uint64_t subject = 0;
  };

  static std::span<const Entry> of_subject(const std::vector<Entry>& entries, std::string_view id);
  Duration seen_in(Span span, std::span<const Entry> bridge_down) const;

  Dates dates_;
  Span window_;
  /// Each list is sorted by subject and time, and no spans of one subject overlap.
  std::vector<Entry> down_;
  std::vector<Entry> bridges_down_;
  /// When the broker was away or the gateway did not run.
  std::vector<Entry> blind_;
  /// Running totals: element i is the length of the first i spans of `blind_`.
  std::vector<Duration> blind_before_;
};

}  // namespace edgestate::history
