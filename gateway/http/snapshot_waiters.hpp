#pragma once

#include <map>
#include <memory>
#include <optional>

#include "gateway/http/exchange.hpp"
#include "storage/snapshot/snapshotter.hpp"

namespace edgestate::http {

/// Clients that wait for a snapshot. The snapshotter holds one request for them all, so clients
/// that ask and leave while the disk hangs leave nothing behind.
class SnapshotWaiters : public std::enable_shared_from_this<SnapshotWaiters> {
 public:
  explicit SnapshotWaiters(Snapshotter& snapshots) : snapshots_(snapshots) {}

  /// Sends `success` once all that has been applied is on disk, or else the cause.
  void add(const Reply& reply, Response success);

 private:
  using Waiters = std::map<Reply, Response>;

  void request();
  void finish(const std::optional<SnapshotFailure>& failure);

  Snapshotter& snapshots_;
  bool requested_ = false;
  Waiters covered_;
  /// Came after the request under way, which may miss their changes.
  Waiters next_;
};

}  // namespace edgestate::http
