#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "storage/live/time.hpp"

namespace edgestate::client {

/// Runs a command, and sees to it that neither it nor anything that it starts outlives a deadline.
///
/// The deadline is kept by a process of its own, between this one and the command, so it holds even
/// if this one is blocked, suspended or killed. Signals sent to this process go on to the command.
/// A program can have one guard, and must have one thread when it makes it.
class Guard {
 public:
  struct Ending {
    /// As a shell gives it: 128 plus the signal, and 127 for a command that was not found.
    int exit_code = 0;
    bool stopped_by_deadline = false;
  };

  /// At the deadline everything gets SIGTERM, and `grace` later SIGKILL. So does what the command
  /// leaves running when it ends.
  Guard(const std::vector<std::string>& command, BootTime deadline, Duration grace);
  /// Stops what still runs, and waits for that.
  ~Guard();
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;

  void set_deadline(BootTime deadline) const;
  /// Waits up to `patience`, and returns whether everything has ended.
  bool wait_for(Duration patience) const;
  /// Waits until everything has ended.
  Ending finish() const;

 private:
  pid_t keeper_ = -1;
  int socket_ = -1;
};

}  // namespace edgestate::client
