#pragma once

#include <cstdint>
#include <map>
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

/// One count of every group's problems, with their first ids, taken in slices.
class ProblemCount {
 public:
  explicit ProblemCount(const Store& store);

  /// Counts a slice, and returns whether the count is complete.
  bool advance(BootTime now);

  /// By group name.
  const std::map<std::string, Tally, std::less<>>& tallies() const { return tallies_; }
  /// How many devices it had to look at.
  std::uint64_t visited() const { return visited_; }
  /// Whether the store's group counts now differ from these tallies.
  bool outdated() const;

 private:
  void count(const DeviceView& device);

  const Store* store_;
  std::map<std::string, Tally, std::less<>> tallies_;
  std::string cursor_;
  std::uint64_t visited_ = 0;
  bool complete_ = false;
};

}  // namespace edgestate::alerts
