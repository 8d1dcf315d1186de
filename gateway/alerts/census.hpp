#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "storage/live/store.hpp"

namespace edgestate::alerts {

struct Tally {
  std::uint64_t devices = 0;
  std::uint64_t online = 0;
  std::uint64_t problems = 0;
  /// The first few, in id order.
  std::vector<std::string> problem_ids;
};

/// One count of every group's problems, taken in slices.
class Census {
 public:
  /// `started` is when the gateway started: devices that it has never heard get a TTL from then.
  /// `connected` is when it last reached the broker.
  Census(const Store& store, BootTime started, BootTime connected);

  /// Counts a slice, and returns whether the census is complete.
  bool advance(BootTime now);

  /// By group name.
  const std::map<std::string, Tally, std::less<>>& tallies() const { return tallies_; }
  /// How many devices it had to look at.
  std::uint64_t visited() const { return visited_; }
  /// Whether time, or a change in the store's own counts, has overtaken it.
  bool outdated(BootTime now) const;

 private:
  void count(const DeviceView& device);
  bool excused(const DeviceView& device);

  const Store* store_;
  BootTime started_;
  BootTime connected_;
  std::map<std::string, Tally, std::less<>> tallies_;
  std::string cursor_;
  std::uint64_t visited_ = 0;
  std::optional<BootTime> first_excuse_ends_;
  bool complete_ = false;
};

}  // namespace edgestate::alerts
