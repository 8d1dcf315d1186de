#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include "gateway/core/message.hpp"
#include "gateway/mqtt/inbox.hpp"
#include "gateway/mqtt/link_options.hpp"

namespace edgestate {

/// There is no connection, or no longer. The message gives the cause and the fix.
class SessionError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One clean session with the broker, and the only code that calls Paho. Its calls block, and throw
/// on failure. They are for the link's thread: while a full inbox holds up Paho's callback,
/// every Paho call waits, so one made from the loop could never be answered.
class Session {
 public:
  struct Hooks {
    /// Called from one of Paho's threads when the connection ends.
    std::function<void()> on_lost;
    /// Asked during each wait. True abandons it.
    std::function<bool()> cancelled;
  };

  Session(const LinkOptions& options, Inbox& inbox, Hooks hooks);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  void connect();
  /// Returns whether the broker granted the filter.
  bool subscribe(const std::string& filter);
  void unsubscribe(const std::string& filter);
  /// Waits only while too many messages are on their way.
  void publish(const Publication& publication);
  /// Waits for what was published, and leaves without setting off the last will.
  void disconnect();
  /// Throws if the connection has ended.
  void check() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace edgestate
