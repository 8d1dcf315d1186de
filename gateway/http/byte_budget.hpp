#pragma once

#include <cstddef>

namespace edgestate::http {

/// Memory that all connections share for their large buffers.
struct ByteBudget {
  /// A buffer up to this size is never refused, so that large requests cannot starve small ones.
  std::size_t free_bytes = 0;
  std::size_t most_bytes = 0;
  std::size_t used_bytes = 0;
};

/// One buffer's share of a budget.
class ByteClaim {
 public:
  explicit ByteClaim(ByteBudget& budget) : budget_(budget) {}
  ~ByteClaim() { release(); }
  ByteClaim(const ByteClaim&) = delete;
  ByteClaim& operator=(const ByteClaim&) = delete;

  /// Granted while others have left any room, so that a buffer larger than the whole budget can
  /// still have its turn. A refusal leaves nothing claimed.
  [[nodiscard]] bool resize(std::size_t bytes) {
    release();
    if (bytes <= budget_.free_bytes) {
      return true;
    }
    if (budget_.used_bytes >= budget_.most_bytes) {
      return false;
    }
    bytes_ = bytes;
    budget_.used_bytes += bytes;
    return true;
  }

  void release() {
    budget_.used_bytes -= bytes_;
    bytes_ = 0;
  }

 private:
  ByteBudget& budget_;
  std::size_t bytes_ = 0;
};

}  // namespace edgestate::http
