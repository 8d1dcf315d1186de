#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "storage/live/time.hpp"

namespace edgestate {

inline constexpr Duration heartbeat_period = std::chrono::seconds{30};

/// A numbered message that the gateway retains on the broker, and listens to. An old number on
/// connecting shows that the broker went back to an older save, and another id shows that a second
/// gateway has the same prefix. Any thread may call it.
class Heartbeat {
 public:
  /// `heard` is the last number that came back from the broker in the run before.
  Heartbeat(std::string gateway_id, std::uint64_t heard);

  void begin_connection();
  /// The payload to publish, if one is due.
  std::optional<std::string> take_due(BootTime now);
  /// Takes a message from the heartbeat's topic, and returns whether it shows an older save.
  bool hear(std::string_view payload, bool replayed, BootTime now);

  struct State {
    /// The last number that came back.
    std::uint64_t heard = 0;
    /// How many heartbeats this connection has sent since one last came back.
    unsigned unheard = 0;
    BootTime last_sent;
    bool heard_on_connection = false;
    bool second_gateway = false;
  };
  State state(BootTime now) const;

 private:
  mutable std::mutex mutex_;
  const std::string payload_start_;
  State state_;
  std::uint64_t number_;
  bool sent_on_connection_ = false;
  BootTime due_ = BootTime::min();
  BootTime second_gateway_until_ = BootTime::min();
};

}  // namespace edgestate
