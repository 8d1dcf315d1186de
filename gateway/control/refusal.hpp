#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "storage/live/update.hpp"
#include "storage/snapshot/snapshotter.hpp"

namespace edgestate::control {

/// Why a request was not carried out. The message is printable, and never holds a lease's id.
class Refusal : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    malformed,
    too_large,
    not_found,
    /// Someone else has a device that was asked for, or the lease that was shown is of no use.
    conflict,
    /// A write to a device that someone else has.
    locked,
    /// Well formed, but it cannot be done for this device or lease.
    impossible,
    /// Too much is waiting; the same request may work later.
    busy,
    full,
    disk_failed,
  };

  Refusal(Kind kind, const std::string& cause) : std::runtime_error(cause), kind_(kind) {}
  explicit Refusal(Outcome outcome);
  explicit Refusal(const SnapshotFailure& failure);

  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

}  // namespace edgestate::control
