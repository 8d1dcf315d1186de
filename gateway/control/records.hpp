#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/control/desired_value.hpp"
#include "storage/live/store.hpp"

/// How desired values and leases lie in the store: as durable notes of JSON, so that they count
/// against the cap and snapshots keep them. Later releases must go on reading these.
namespace edgestate::control {

/// The device's values as they are stored, whether or not their time is up.
DesiredValues read_desired(const DeviceView& device);
/// Creates the device, and pins it for as long as it has values. Throws `Refusal`, but not if it
/// only takes values away.
void write_desired(Store& store, std::string_view id, const DesiredValues& values, BootTime now);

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

// A lease is a placeholder of its own, since its devices may come and go. Writes throw `Refusal`.
SavedLeases read_leases(const Store& store, BootTime now);
void write_lease(Store& store, const LeaseRecord& lease, BootTime now);
void erase_lease(Store& store, std::uint64_t fence, BootTime now);
void write_last_fence(Store& store, std::uint64_t fence, BootTime now);

/// A mark that leases may have been forgotten, for a run that follows before it is taken away.
bool has_salvage_mark(const Store& store, BootTime now);
void write_salvage_mark(Store& store, BootTime now);
void erase_salvage_mark(Store& store, BootTime now);

/// Whether the id is one of those placeholders'.
bool is_lease_record(std::string_view id);

}  // namespace edgestate::control
