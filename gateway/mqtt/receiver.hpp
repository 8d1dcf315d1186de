#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "gateway/mqtt/heartbeat.hpp"
#include "gateway/mqtt/inbox.hpp"
#include "gateway/mqtt/link.hpp"
#include "gateway/mqtt/subscriptions.hpp"

namespace edgestate {

/// How often the link asks the broker a question, to learn that no older message is on its way.
inline constexpr Duration probe_period{1000};

/// The topics that the link listens to for itself.
struct OwnTopics {
  std::string status;
  std::string heartbeat;
  /// Mosquitto's count of the messages that it has dropped.
  std::string dropped = "$SYS/broker/publish/messages/dropped";
};

/// Takes one connection's messages on Paho's thread. It keeps those on the link's own topics, drops
/// second copies, and passes the others to the inbox with how long they may have waited.
class Receiver {
 public:
  struct Parts {
    Inbox& inbox;
    const Subscriptions& subscriptions;
    Heartbeat& heartbeat;
    const OwnTopics& topics;
    LinkListener& listener;
  };

  /// No message of this connection was sent before `earliest`.
  Receiver(const Parts& parts, BootTime earliest) : parts_(parts), caught_up_(earliest) {}

  /// Tells the listener of the connection, once. A kept session's messages can come before the
  /// link's thread knows that it is connected.
  void announce(BootTime now);
  bool has_announced() const { return announced_; }
  void take(std::string_view topic, std::string_view payload, bool replayed, BootTime now);
  /// Whether a full inbox has held up a message since the last call.
  bool was_held_up();

  /// Every message that was sent before `at` has been taken.
  void set_caught_up(BootTime at);
  /// While this is on, `set_caught_up` does nothing. A kept session's queued messages can arrive
  /// after the answer to a probe.
  void hold_time(bool on) { time_held_ = on; }
  BootTime caught_up() const { return caught_up_; }

  std::uint64_t messages() const { return messages_; }
  std::uint64_t replayed() const { return replayed_; }
  /// By how many messages Mosquitto's count has risen since the last call.
  std::uint64_t take_dropped() { return newly_dropped_.exchange(0); }
  /// Whether anything but "online" has been written to the status topic since the last call.
  bool take_status_overwritten() { return status_overwritten_.exchange(false); }

 private:
  /// The last live message, while subscriptions may overlap.
  struct Latest {
    std::size_t hash = 0;
    BootTime at;
    /// Worked out when the first copy comes.
    std::optional<std::size_t> copies_left;
  };

  /// Returns whether the message is for the link alone.
  bool take_own(std::string_view topic, std::string_view payload, bool replayed, BootTime now);
  bool is_copy(std::string_view topic, std::string_view payload, BootTime now);

  Parts parts_;
  std::once_flag announcement_;
  std::atomic<bool> announced_ = false;
  std::atomic<BootTime> caught_up_;
  std::atomic<bool> time_held_ = false;
  std::atomic<std::uint64_t> messages_ = 0;
  std::atomic<std::uint64_t> replayed_ = 0;
  std::atomic<std::uint64_t> newly_dropped_ = 0;
  std::atomic<bool> status_overwritten_ = false;

  // Used only on Paho's thread.
  std::optional<Latest> latest_;
  std::optional<std::uint64_t> dropped_count_;
  Duration blocked_ = parts_.inbox.pressure().blocked;
};

}  // namespace edgestate
