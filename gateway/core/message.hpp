#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "storage/live/time.hpp"

namespace edgestate {

/// The largest state message or HTTP body.
inline constexpr std::size_t max_payload_bytes = std::size_t{1} << 20;

struct Message {
  std::string_view topic;
  /// If `oversized`, only the start of the payload: the message was over `mqtt.max_packet_size`.
  std::string_view payload;
  bool oversized = false;
  /// A retained message, delivered on subscribing.
  bool replayed = false;
  BootTime arrived;
  /// How long the message may have waited at the broker, for example while the gateway was paused.
  Duration waited{};
};

/// Decides whether a queued command still goes out. The link claims it to send the command, and the
/// command's author claims it to take the command back.
class Permit {
 public:
  Permit(BootTime issued, BootTime expires) : issued_(issued), expires_(expires) {}

  BootTime issued() const { return issued_; }
  BootTime expires() const { return expires_; }
  bool is_open(BootTime now) const { return !claimed_ && now < expires_; }
  /// True for the first caller only, on whatever thread.
  bool claim() { return !claimed_.exchange(true); }

 private:
  BootTime issued_;
  BootTime expires_;
  std::atomic<bool> claimed_ = false;
};

struct Publication {
  std::string topic;
  std::string payload;
  bool retain = false;
  /// Under MQTT 5 the broker drops the message after this long, retained or not. Zero for never.
  std::chrono::duration<std::int32_t> lifetime{};
  /// A message with a permit is sent only while the broker is answering, and never after the permit
  /// expires.
  std::shared_ptr<Permit> permit;
};

/// Where messages for the broker go.
class Publisher {
 public:
  virtual ~Publisher() = default;

  /// Queues the message, and returns whether there was room.
  virtual bool publish(Publication publication) = 0;
  /// The largest payload that the broker takes on this topic.
  virtual std::size_t largest_payload(std::string_view /*topic*/) const { return SIZE_MAX; }
};

/// The state of the link to the broker.
struct LinkStatus {
  /// Connected, with every subscription answered.
  bool connected = false;
  /// The broker's URL, without credentials.
  std::string broker;
  /// "5" or "3.1.1", as last agreed with the broker. Empty before that.
  std::string version;
  /// Why there is no link, or what is wrong with the one there is, with the fix.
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
  /// Messages that Mosquitto says it dropped while the gateway was connected, for all its clients.
  std::uint64_t dropped_by_broker = 0;

  bool hears_nothing() const { return !filters.empty() && refused_filters == filters; }
};

}  // namespace edgestate
