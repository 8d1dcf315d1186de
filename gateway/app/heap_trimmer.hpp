#pragma once

#include "storage/live/time.hpp"

namespace edgestate {

/// Gives freed memory back to the system. glibc keeps it otherwise, so each burst of messages,
/// alerts or unsaved history could leave the process larger for good.
class HeapTrimmer {
 public:
  /// Changes how the whole process allocates, so make it before starting any thread.
  HeapTrimmer();

  void step(BootTime now);

 private:
  BootTime next_trim_;
};

}  // namespace edgestate
