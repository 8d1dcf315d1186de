#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/core/message.hpp"
#include "gateway/mqtt/link_options.hpp"
#include "gateway/mqtt/receiver.hpp"

namespace edgestate {

/// There is no connection, or no longer. The message gives the cause and the fix.
class SessionError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What the gateway asks of a broker and, once connected, what the broker allows.
struct Terms {
  bool version_5 = true;
  int qos = 1;
  bool retain = true;
  /// MQTT's own limit, unless the broker has a lower one.
  std::size_t largest_packet = std::size_t{256} << 20;

  std::size_t largest_payload(std::string_view topic) const;
};

/// What a session needs from the link that runs it.
class SessionOwner {
 public:
  virtual ~SessionOwner() = default;
  /// Called from one of Paho's threads when the connection ends.
  virtual void on_lost() = 0;
  /// Asked during each wait. True abandons it.
  virtual bool is_out_of_time() const = 0;
};

/// One connection to the broker, through Paho. Its calls block, and throw on failure. They are for
/// the link's thread: while a full inbox holds up Paho's callback, every Paho call waits, so one
/// made from the loop could never be answered.
class Session {
 public:
  using Filters = std::vector<std::string>;
  enum class Echo : std::uint8_t { none, own_messages };

  /// `connect` gives this if the connection ended before the broker had answered.
  static constexpr int no_answer = -1;

  Session(LinkOptions options, const Terms& terms, Receiver& receiver, SessionOwner& owner);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// Returns the code in the broker's CONNACK, which is 0 for success.
  int connect();
  const Terms& terms() const;
  /// Whether the broker had kept the session.
  bool is_resumed() const;

  /// Sends every subscription before it waits. Returns the filters that the broker refused.
  Filters subscribe(const Filters& filters, Echo echo = Echo::none);
  void unsubscribe(const Filters& filters);
  /// The filter that the broker had yet to answer for, if the connection ended in `subscribe`.
  const std::string& unanswered_filter() const;

  /// Waits only while too many messages are on their way, or for the answer that a permit needs.
  void publish(const Publication& publication);
  /// Some of the topics whose last message did not get through, each with the cause and the fix.
  const std::map<std::string, std::string>& unpublished() const;
  /// For people: the topic and the size of the last message. Empty before the first.
  std::string last_publication() const;

  /// Returns once every message that was sent before the call has been received, or when its
  /// patience ends.
  void round_trip(Duration patience = forever);
  /// Probes the broker when that is due, and throws if the connection has ended. Call it often.
  void keep_up();
  /// When `keep_up` next has work. In the past while the broker owes an answer to a publish, or is
  /// late with one to a probe.
  BootTime next_due() const;
  /// Waits for what was published, and leaves without setting off the last will.
  void disconnect();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace edgestate
