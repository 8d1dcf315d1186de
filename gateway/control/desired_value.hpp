#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "gateway/control/deadline.hpp"

namespace edgestate::control {

/// One value that a device has been asked for.
struct DesiredValue {
  /// The keys that led to it in the request, so that the device gets it nested in the same way.
  std::vector<std::string> path;
  std::string json;
  Deadline deadline;
  /// Numbers the request that set it. Later requests have higher numbers.
  std::uint64_t write = 0;
  /// The fence of the lease that the value ends with; 0 for none.
  std::uint64_t fence = 0;

  /// The field that reports it: the path, joined with dots.
  std::string name() const;
};

/// Sorted by path. No path is a prefix of another.
using DesiredValues = std::vector<DesiredValue>;

/// Adds the values, which take the place of those that they clash with.
void merge_values(DesiredValues& held, const DesiredValues& added);
/// Takes out the values of these names, and all under them.
void withdraw_values(DesiredValues& held, std::span<const std::string> names);

/// The JSON object that goes to the device.
std::string payload_of(std::span<const DesiredValue> values);

}  // namespace edgestate::control
