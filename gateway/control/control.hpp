#pragma once

#include <algorithm>

#include "gateway/control/desired_state.hpp"
#include "gateway/control/disk.hpp"
#include "gateway/control/environment.hpp"
#include "gateway/control/leases.hpp"
#include "gateway/control/records.hpp"

namespace edgestate {

/// Desired state and leases. Make it once the store has been restored, and before the broker is
/// connected. A snapshot's callbacks use it, so none may finish after it is destroyed.
class Control {
 public:
  explicit Control(const control::Environment& environment)
      : environment_(environment),
        disk_(control::lease_records(environment_)),
        leases_(environment_, disk_,
                [this](std::span<const std::string> devices) { desired_.notice_lease(devices); }),
        desired_(environment_, disk_, leases_) {}

  control::Leases& leases() { return leases_; }
  control::DesiredState& desired() { return desired_; }

  /// Does a slice of due work, and returns whether more is due. Call it at `next_due`, after
  /// `wake`, and again soon while it returns true.
  bool step() {
    leases_.step();
    return desired_.step();
  }
  BootTime next_due() const { return std::min(leases_.next_due(), desired_.next_due()); }

 private:
  control::Environment environment_;
  control::Disk disk_;
  control::Leases leases_;
  control::DesiredState desired_;
};

}  // namespace edgestate
