#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "gateway/control/environment.hpp"
#include "gateway/control/records.hpp"
#include "gateway/control/requests.hpp"

namespace edgestate::control {

struct Lease {
  LeaseRecord record;
  BootTime ends = BootTime::max();
  /// The TTL that is known to be on disk. A holder is never promised more, since that is all the
  /// lease would get after a restart. Zero until the lease has been saved.
  Duration saved_ttl{};
  /// Restored, and it may have run out while the gateway was down.
  bool in_doubt = false;

  Duration ttl() const { return record.deadline.ttl; }
};

/// The leases in force, found by id, fence, device and end, and kept in step with their records in
/// the store. It decides nothing: `Leases` does.
class LeaseTable {
 public:
  /// Takes over the leases in the restored store.
  explicit LeaseTable(const Environment& environment);

  // Null if there is none.
  Lease* by_id(std::string_view id);
  Lease* by_fence(std::uint64_t fence);
  Lease* by_device(std::string_view device);
  Lease* first_ended(BootTime now);

  BootTime first_end() const { return ends_.empty() ? BootTime::max() : ends_.begin()->first; }

  /// By fence.
  const std::map<std::uint64_t, Lease>& all() const { return leases_; }
  std::size_t leased_devices() const { return fence_of_device_.size(); }

  /// Adds a lease on free devices, under a new fence. It has no end yet. Throws `Refusal`.
  Lease& add(std::string_view id, const LeaseRequest& request);
  /// Throws `Refusal`, and has then changed nothing.
  void rewrite(Lease& lease, std::uint64_t holds, Duration ttl);
  void set_end(Lease& lease, BootTime ends);
  void remove(const Lease& lease);

 private:
  Lease& insert(Lease lease);
  std::uint64_t next_fence(BootTime now) const;

  const Environment& environment_;
  std::uint64_t last_fence_ = 0;
  std::map<std::uint64_t, Lease> leases_;
  // These keys are views of the leases' own text.
  std::map<std::string_view, std::uint64_t> fence_of_hash_;
  std::map<std::string_view, std::uint64_t> fence_of_device_;
  std::set<std::pair<BootTime, std::uint64_t>> ends_;
};

}  // namespace edgestate::control
