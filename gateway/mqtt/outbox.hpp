#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>

#include "gateway/core/message.hpp"

namespace edgestate {

/// What the loop asks of the link's thread: messages to publish, and to stop. Any thread may call
/// it.
class Outbox {
 public:
  explicit Outbox(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  /// False, and counted, if there is no room.
  bool push(Publication publication);
  /// Makes the current or the next `wait` return, even with nothing to do.
  void interrupt();
  void stop();

  /// Returns early if there is a message, and on `interrupt` and `stop`.
  void wait(Duration length);
  /// The oldest message, if there is one.
  std::optional<Publication> take();
  /// Returns early on `stop`.
  void sleep(Duration length);

  /// When `stop` was first called.
  std::optional<BootTime> stopped() const;
  std::uint64_t dropped() const;

 private:
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Publication> publications_;
  std::size_t most_bytes_;
  std::size_t bytes_ = 0;
  std::uint64_t dropped_ = 0;
  std::optional<BootTime> stopped_;
  bool interrupted_ = false;
};

}  // namespace edgestate
