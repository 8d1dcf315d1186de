#include "gateway/http/snapshot_waiters.hpp"

#include <utility>

#include "gateway/core/text.hpp"

namespace edgestate::http {

void SnapshotWaiters::add(const Reply& reply, Response success) {
  next_.emplace(reply, std::move(success));
  reply->on_gone([self = shared_from_this(), reply] {
    self->covered_.erase(reply);
    self->next_.erase(reply);
  });
  request();
}

void SnapshotWaiters::request() {
  if (requested_ || next_.empty()) {
    return;
  }
  requested_ = true;
  covered_ = std::exchange(next_, {});
  snapshots_.request([weak = weak_from_this()](const std::optional<SnapshotFailure>& failure) {
    if (const auto self = weak.lock()) {
      self->finish(failure);
    }
  });
}

void SnapshotWaiters::finish(const std::optional<SnapshotFailure>& failure) {
  for (auto& [reply, success] : std::exchange(covered_, {})) {
    reply->send(failure ? problem(failure->disk_full ? 507 : 500, printable(failure->cause, 1024))
                        : std::move(success));
  }
  requested_ = false;
  request();
}

}  // namespace edgestate::http
