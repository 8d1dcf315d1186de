#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "gateway/core/message.hpp"

namespace edgestate {

/// What the loop asks of the link's thread: messages to publish, filters to subscribe to, and to
/// stop. Any thread may call it.
class Outbox {
 public:
  /// With neither member set, there is nothing to do.
  struct Work {
    std::optional<std::vector<std::string>> filters;
    std::optional<Publication> publication;
  };

  explicit Outbox(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  /// False, and counted, if there is no room.
  bool push(Publication publication);
  void set_filters(std::vector<std::string> filters);
  /// Makes the current or the next `take` return, even with nothing to do.
  void interrupt();
  void stop();

  /// Waits for work. After `stop` it hands out what is left, without waiting.
  Work take();
  /// Returns early on `stop`.
  void sleep(Duration length);

  /// When `stop` was first called.
  std::optional<BootTime> stopped() const;
  std::uint64_t dropped() const;

 private:
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Publication> publications_;
  std::optional<std::vector<std::string>> filters_;
  std::size_t most_bytes_;
  std::size_t bytes_ = 0;
  std::uint64_t dropped_ = 0;
  std::optional<BootTime> stopped_;
  bool interrupted_ = false;
};

}  // namespace edgestate
