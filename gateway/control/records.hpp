#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/control/desired_value.hpp"
#include "gateway/control/environment.hpp"

/// How desired values and leases are saved, as JSON. Desired values are a durable note of their
/// device, so that they count against the cap and go when it goes. Leases are keyed records. Later
/// releases must go on reading both.
namespace edgestate::control {

/// The device's values as they are stored, whether or not their time is up.
DesiredValues read_desired(const DeviceView& device);
/// Creates the device, and pins it for as long as it has values. Throws `Refusal`, but not if it
/// only takes values away.
void write_desired(const Environment& environment, std::string_view id,
                   const DesiredValues& values);

struct LeaseRecord {
  std::uint64_t fence = 0;
  /// A hash of the lease's id, so that reading the snapshot file gives nobody the lease.
  std::string id_hash;
  std::string owner;
  std::vector<std::string> devices;
  std::uint64_t holds = 1;
  /// As of the last write: renewals are not saved.
  Deadline deadline;
};

struct SavedLeases {
  std::uint64_t last_fence = 0;
  /// The highest fence first.
  std::vector<LeaseRecord> leases;
};

/// Saving these also saves the desired values that have been written.
Records& lease_records(const Environment& environment);
SavedLeases read_leases(const Environment& environment);
void write_lease(const Environment& environment, const LeaseRecord& lease);
void erase_lease(const Environment& environment, std::uint64_t fence);
void write_last_fence(const Environment& environment, std::uint64_t fence);

/// A saved mark that leases may have been lost in a salvage. It makes a restart during the pause
/// that follows begin the pause again.
bool has_salvage_mark(const Environment& environment);
void write_salvage_mark(const Environment& environment);
void erase_salvage_mark(const Environment& environment);

/// Whether the id is one under which snapshot format 1 kept leases. Such ids stay reserved.
bool is_lease_record(std::string_view id);

}  // namespace edgestate::control
