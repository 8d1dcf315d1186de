#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace edgestate::client {

/// How a client command ends. Scripts rely on the numbers.
enum class Exit : std::uint8_t {
  done = 0,
  /// No such device, or no fresh reading of that name.
  not_found = 1,
  usage = 2,
  /// No gateway answered, or it stopped answering.
  unreachable = 3,
  /// The gateway answered with an error.
  refused = 4,
  output_failed = 5,
  /// `lease` stopped its command.
  lease_lost = 6,
};

/// Ends a command with one line that is safe for a terminal.
class Failure : public std::runtime_error {
 public:
  Failure(Exit code, const std::string& line) : std::runtime_error(line), code_(code) {}

  Exit code() const { return code_; }

 private:
  Exit code_;
};

}  // namespace edgestate::client
