#pragma once

#include <optional>
#include <string>
#include <utility>

#include "gateway/mirror/server/commands.hpp"
#include "gateway/mirror/server/connection.hpp"

namespace edgestate::mirror {

/// One master: the connection to it, what it can do, and how its clock stands.
class Node {
 public:
  Node(ServerAddress address, const MirrorOptions& options)
      : address_(std::move(address)), options_(options) {}

  /// Connects, or checks the connection and the clock, if it is time to.
  void look_after();

  /// Runs `talk` on the connection, and drops that on a `ServerError`. Returns whether all went
  /// well.
  template <typename Talk>
  bool use(const Talk& talk) {
    if (!connection_) {
      return false;
    }
    try {
      talk(*connection_);
      return true;
    } catch (const ServerError& error) {
      drop(error);
      return false;
    }
  }

  /// Whether, since the last call, it has connected or its clock has been set.
  bool take_renewed() { return std::exchange(renewed_, false); }
  bool is_renewed() const { return renewed_; }

  const ServerAddress& address() const { return address_; }
  bool connected() const { return connection_.has_value(); }
  /// Why it is not connected.
  const std::string& problem() const { return problem_; }
  Dialect dialect() const { return dialect_; }
  /// The server's date minus the boot clock. It errs towards expiring a reading early.
  Duration clock_offset() const { return clock_offset_; }

 private:
  void connect();
  void read_clock();
  void drop(const ServerError& error);

  ServerAddress address_;
  const MirrorOptions& options_;
  std::optional<Connection> connection_;
  std::string problem_;
  Dialect dialect_ = Dialect::key_ttl;
  Duration clock_offset_{};
  bool renewed_ = false;
  BootTime next_look_ = BootTime::min();
  Duration retry_delay_{};
};

}  // namespace edgestate::mirror
