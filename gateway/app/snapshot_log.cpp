#include "gateway/app/snapshot_log.hpp"

#include <spdlog/spdlog.h>

namespace edgestate {

void SnapshotLog::report(const SnapshotStatus& status) {
  if (status.failure && !failing_) {
    spdlog::error("{}; {}, and snapshots will catch up by themselves", status.failure->cause,
                  status.failure->disk_full ? "make room on the disk"
                                            : "check the disk and what else uses the file");
  } else if (!status.failure && failing_) {
    spdlog::info("snapshots succeed again, and have caught up");
  }
  failing_ = status.failure.has_value();

  if (status.warning && status.warning != warning_) {
    spdlog::warn("{}", *status.warning);
  }
  warning_ = status.warning;
}

}  // namespace edgestate
