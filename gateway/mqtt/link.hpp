#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "gateway/core/loop.hpp"
#include "gateway/core/message.hpp"
#include "gateway/mqtt/link_options.hpp"

namespace edgestate {

/// Called on the loop, in the order in which things happened. Each may be left empty.
struct LinkHandlers {
  /// The message's text is valid only during the call.
  std::function<void(const Message&)> on_message;
  /// True before a connection's first message, and false after its last.
  std::function<void(bool connected, BootTime at)> on_connection;
};

/// Keeps a connection to the broker from a thread of its own, and logs what becomes of it.
///
/// Call it from the loop's thread; no call waits for the network. The loop must not run again once
/// the link is gone.
class Link {
 public:
  /// Starts to connect. With no `filters` it only publishes.
  Link(Loop& loop, LinkOptions options, std::vector<std::string> filters, LinkHandlers handlers);
  /// Waits a moment for the goodbye that `stop` describes.
  ~Link();
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  /// Queues a message, which waits while there is no broker. If the queue is full the message is
  /// dropped and counted, and the result is false.
  bool publish(Publication publication);

  /// Replaces the subscriptions. The broker replays its retained messages for all of them.
  void subscribe(std::vector<std::string> filters);

  /// Delivers what has arrived, and nothing after that. The link's thread then sends what is queued
  /// and the retained "offline", and disconnects.
  void stop();

  LinkStatus status() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace edgestate
