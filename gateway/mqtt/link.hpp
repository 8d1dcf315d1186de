#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/core/loop.hpp"
#include "gateway/core/message.hpp"
#include "gateway/mqtt/link_options.hpp"

namespace edgestate {

/// What a link needs to know from the run before.
struct LinkMemory {
  /// Names this gateway in its heartbeat, and is its client id where a session needs a lasting one.
  std::string gateway_id;
  /// The number of the last heartbeat that the broker is known to have had.
  std::uint64_t heartbeat = 0;
  /// The filters that a kept session may still hold.
  std::vector<std::string> filters;

  friend bool operator==(const LinkMemory&, const LinkMemory&) = default;
};

/// Called on the loop, in the order in which things happened.
class LinkListener {
 public:
  virtual ~LinkListener() = default;

  /// The message's text is valid only during the call.
  virtual void on_message(const Message& /*message*/) {}
  /// True before a connection's first message, and false after its last.
  virtual void on_connection(bool /*connected*/, BootTime /*at*/) {}
  /// The broker has gone back to an older save. Called before its retained messages are replayed.
  virtual void on_older_save(BootTime /*at*/) {}
  /// There is something new to keep for the next run.
  virtual void on_memory(const LinkMemory& /*memory*/) {}
};

/// Keeps a connection to the broker from a thread of its own, and logs what becomes of it.
///
/// Call it from the loop's thread; no call waits for the network. The loop must not run again once
/// the link is gone.
class Link : public Publisher {
 public:
  struct Start {
    /// With none, the link only publishes.
    std::vector<std::string> filters;
    LinkMemory memory;
    /// Until when the run before heard the broker, if that is known.
    std::optional<BootTime> heard_until;
  };

  /// Starts to connect. The listener may be null.
  Link(Loop& loop, const LinkOptions& options, Start start, LinkListener* listener);
  /// Waits a moment for the link's thread to send its last messages; see `stop`.
  ~Link() override;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  /// Queues a message, which waits while there is no broker. If the queue is full the message is
  /// dropped and counted, and the result is false.
  bool publish(Publication publication) override;
  std::size_t largest_payload(std::string_view topic) const override;

  /// Replaces the filters. The broker replays its retained messages for all of them.
  void subscribe(std::vector<std::string> filters);
  /// Listens to one more topic, which may hold wildcards, until it is dropped. Each call has the
  /// broker replay what it retains there, even if a filter covers the topic already.
  /// Returns false for a topic that is not valid, or that would be one more than 20,000.
  bool add_topic(std::string_view topic);
  void drop_topic(std::string_view topic);

  /// Delivers what has arrived, and nothing after that. The link's thread then sends what is queued
  /// and the retained "offline", and disconnects.
  void stop();

  LinkStatus status() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace edgestate
