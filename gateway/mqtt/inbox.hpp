#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>

#include "gateway/core/loop.hpp"
#include "gateway/core/message.hpp"

namespace edgestate {

/// Carries messages from other threads to the loop, in order and in bounded memory.
///
/// Waking a thread costs more than storing a message, so messages are copied into one flat buffer,
/// which the loop swaps for an empty one. The loop must not run again once the inbox is gone.
class Inbox {
 public:
  struct Limits {
    /// The size of each of the two buffers. A single larger message still passes, alone.
    std::size_t bytes = std::size_t{1} << 20;
    /// How long the loop may stand still while `push` waits. It is well below keep-alive.
    Duration patience = std::chrono::milliseconds{1500};
    /// A larger payload is cut to a sample. One between `max_payload_bytes` and this size is held
    /// beside the buffer, which has room for one such payload.
    std::size_t largest_payload = max_payload_bytes;
  };

  struct Pressure {
    Duration blocked{};
    std::uint64_t dropped = 0;
  };

  Inbox(Loop& loop, std::function<void(const Message&)> deliver, Limits limits);

  /// Waits while the inbox is full. If the loop is only slow, it then adds the message anyway, up
  /// to twice the limit. Past that, or if the loop has stood still for `patience`, it drops
  /// messages without waiting, until the loop makes room.
  void push(const Message& message);
  /// Runs the task on the loop, after the messages pushed so far. It never waits.
  void push_task(Loop::Task task);

  /// Takes nothing more, and delivers what is waiting. Call it from the loop's thread.
  void close();
  /// Takes nothing more, and releases a `push` that is waiting.
  void refuse();

  Pressure pressure() const;

 private:
  enum class Kind : std::uint8_t { message, large_message, task };

  /// Followed in the buffer by the topic and the payload.
  struct Header {
    BootTime arrived;
    Duration waited{};
    std::uint32_t topic_bytes = 0;
    std::uint32_t payload_bytes = 0;
    Kind kind = Kind::message;
    bool replayed = false;
    bool oversized = false;
  };

  bool wait_for_room(std::unique_lock<std::mutex>& lock, std::size_t bytes, bool large);
  Duration longest_wait(std::size_t bytes) const;
  /// Resets `stalled_` if the loop has delivered messages since the last call.
  void notice_progress();
  void append(const Header& header, std::string_view topic, std::string_view payload);
  void drain();
  bool take_batch();
  void deliver_next();

  Loop& loop_;
  std::function<void(const Message&)> deliver_;
  Limits limits_;

  mutable std::mutex mutex_;
  std::condition_variable room_;
  std::string filling_;
  std::string filling_large_;
  std::deque<Loop::Task> tasks_;
  Pressure pressure_;
  /// How long `push` has waited since the loop was last seen at work.
  Duration stalled_{};
  unsigned slices_seen_ = 0;
  bool drain_scheduled_ = false;
  bool dropping_ = false;
  bool closed_ = false;

  /// Shows a waiting `push` that the loop is at work.
  std::atomic<unsigned> slices_ = 0;

  // Used only on the loop's thread.
  std::string batch_;
  std::string batch_large_;
  std::size_t delivered_ = 0;
};

}  // namespace edgestate
