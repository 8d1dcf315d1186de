#include "gateway/control/lease_table.hpp"

#include <algorithm>

#include "gateway/control/lease_id.hpp"

namespace edgestate::control {

LeaseTable::LeaseTable(const Environment& environment) : environment_(environment) {
  const BootTime now = environment_.now();
  SavedLeases saved = read_leases(environment_);
  last_fence_ = saved.last_fence;
  for (LeaseRecord& record : saved.leases) {
    // A snapshot can hold both a lease and the ended one that it replaced. The newer comes first.
    const auto is_leased = [this](const std::string& device) {
      return by_device(device) != nullptr;
    };
    if (std::ranges::any_of(record.devices, is_leased)) {
      erase_lease(environment_, record.fence);
      continue;
    }
    // Renewals are not saved, and the last may have been a moment ago, so allow the whole TTL.
    const Duration ttl = record.deadline.ttl;
    const bool in_doubt = record.deadline.exact(environment_.clock).value_or(now) <= now;
    insert(
        {.record = std::move(record), .ends = now + ttl, .saved_ttl = ttl, .in_doubt = in_doubt});
  }
}

Lease* LeaseTable::by_id(std::string_view id) {
  const auto found = fence_of_hash_.find(hash_of_lease_id(id));
  return found == fence_of_hash_.end() ? nullptr : by_fence(found->second);
}

Lease* LeaseTable::by_fence(std::uint64_t fence) {
  const auto found = leases_.find(fence);
  return found == leases_.end() ? nullptr : &found->second;
}

Lease* LeaseTable::by_device(std::string_view device) {
  const auto found = fence_of_device_.find(device);
  return found == fence_of_device_.end() ? nullptr : by_fence(found->second);
}

Lease* LeaseTable::first_ended(BootTime now) {
  return ends_.empty() || first_end() > now ? nullptr : by_fence(ends_.begin()->second);
}

Lease& LeaseTable::add(std::string_view id, const LeaseRequest& request) {
  const BootTime now = environment_.now();
  const Duration ttl = request.ttl.value_or(default_lease_ttl);
  last_fence_ = next_fence(now);
  LeaseRecord record{.fence = last_fence_,
                     .id_hash = hash_of_lease_id(id),
                     .owner = request.owner,
                     .devices = request.devices,
                     .deadline = Deadline::after(ttl, environment_.clock, now)};
  write_last_fence(environment_, last_fence_);
  write_lease(environment_, record);
  return insert({.record = std::move(record)});
}

void LeaseTable::rewrite(Lease& lease, std::uint64_t holds, Duration ttl) {
  const BootTime now = environment_.now();
  LeaseRecord changed = lease.record;
  changed.holds = holds;
  if (ttl != lease.ttl()) {
    changed.deadline = Deadline::after(ttl, environment_.clock, now);
  }
  write_lease(environment_, changed);
  lease.record.holds = holds;
  lease.record.deadline = changed.deadline;
}

void LeaseTable::set_end(Lease& lease, BootTime ends) {
  ends_.erase({lease.ends, lease.record.fence});
  lease.ends = ends;
  ends_.emplace(ends, lease.record.fence);
}

void LeaseTable::remove(const Lease& lease) {
  const std::uint64_t fence = lease.record.fence;
  erase_lease(environment_, fence);
  for (const std::string& device : lease.record.devices) {
    fence_of_device_.erase(device);
  }
  fence_of_hash_.erase(lease.record.id_hash);
  ends_.erase({lease.ends, fence});
  leases_.erase(fence);
}

Lease& LeaseTable::insert(Lease lease) {
  const std::uint64_t fence = lease.record.fence;
  Lease& kept = leases_.emplace(fence, std::move(lease)).first->second;
  for (const std::string& device : kept.record.devices) {
    fence_of_device_.emplace(device, fence);
  }
  fence_of_hash_.emplace(kept.record.id_hash, fence);
  ends_.emplace(kept.ends, fence);
  return kept;
}

// A fence is at least the date in milliseconds, so that fences go on rising if the file is lost.
std::uint64_t LeaseTable::next_fence(BootTime now) const {
  const std::int64_t date = environment_.clock.to_wall(now).time_since_epoch().count();
  return std::max(last_fence_ + 1, static_cast<std::uint64_t>(std::max<std::int64_t>(date, 0)));
}

}  // namespace edgestate::control
