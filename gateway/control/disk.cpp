#include "gateway/control/disk.hpp"

#include <utility>

#include "gateway/control/refusal.hpp"

namespace edgestate::control {

void Disk::check_room() const {
  constexpr std::size_t most_waiting = 1024;
  if (waiting_ >= most_waiting) {
    throw Refusal(Refusal::Kind::busy, "too many changes are waiting for the disk; try again");
  }
}

void Disk::save(Snapshotter::Done done) {
  ++waiting_;
  records_.save([this, done = std::move(done)](const std::optional<SnapshotFailure>& failure) {
    --waiting_;
    failed_ = failure.has_value();
    done(failure);
  });
}

void Disk::save_soon() {
  if (std::exchange(saving_soon_, true)) {
    // The write under way may have missed this change.
    save_again_ = true;
    return;
  }
  save([this](const std::optional<SnapshotFailure>& /*failure*/) {
    saving_soon_ = false;
    if (std::exchange(save_again_, false)) {
      save_soon();
    }
  });
}

}  // namespace edgestate::control
