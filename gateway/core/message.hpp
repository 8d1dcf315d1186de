#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "storage/live/time.hpp"

namespace edgestate {

/// The largest state message or HTTP body.
inline constexpr std::size_t max_payload_bytes = std::size_t{1} << 20;

struct Message {
  std::string_view topic;
  /// Of an oversized message, only the start.
  std::string_view payload;
  bool oversized = false;
  /// A retained message, delivered on subscribing.
  bool replayed = false;
  BootTime arrived;
  /// How long it may have waited before it arrived, as behind a paused gateway.
  Duration waited{};
};

struct Publication {
  std::string topic;
  std::string payload;
  bool retain = false;
  /// Under MQTT 5 the broker drops the message after this long, retained or not. Zero for never.
  std::chrono::duration<std::int32_t> lifetime{};
};

/// The state of the link to the broker.
struct LinkStatus {
  /// Connected, with every subscription answered.
  bool connected = false;
  /// The broker's URL, without credentials.
  std::string broker;
  /// Why there is no link, with the fix.
  std::string problem;
  /// When `connected` last changed.
  BootTime since;
  std::vector<std::string> filters;
  std::vector<std::string> refused_filters;
  std::uint64_t reconnects = 0;
  /// How long a full queue has held the broker back, in all.
  Duration blocked{};
  /// Messages dropped because the queue stayed full, in each direction.
  std::uint64_t dropped_incoming = 0;
  std::uint64_t dropped_outgoing = 0;
};

}  // namespace edgestate
