#pragma once

#include <optional>
#include <string>

#include "storage/snapshot/snapshotter.hpp"

namespace edgestate {

/// Logs the start and the end of trouble with snapshots, once each.
class SnapshotLog {
 public:
  void report(const SnapshotStatus& status);

 private:
  bool failing_ = false;
  std::optional<std::string> warning_;
};

}  // namespace edgestate
