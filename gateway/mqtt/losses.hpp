#pragma once

#include <map>
#include <string>
#include <string_view>

#include "gateway/mqtt/session.hpp"

namespace edgestate {

/// A connection that ends sooner than this was probably ended by something that the gateway did.
inline constexpr Duration steady_after{10'000};

/// Works out why connections end. Some brokers refuse a subscription or a message only by hanging
/// up, so the cause has to be guessed from what the gateway sent last.
class Losses {
 public:
  /// `id_is_shareable` says that another client may have the same client id, in which case each
  /// would end the other's connection.
  Losses(std::string url, bool id_is_shareable);

  /// Notes a connection that ended after `lasted`, and returns a line with the cause and the fix.
  std::string note(const Session& session, std::string_view cause, Duration lasted);
  /// The advice on the last loss, while one connection after another ends early. Otherwise empty.
  std::string repeated_advice(Duration connected_for) const;

  /// Whether the broker keeps hanging up when it is asked for this filter.
  bool causes_hang_ups(const std::string& filter) const;
  void forget_hang_ups(const std::string& filter) { hang_ups_.erase(filter); }
  void forget_all_hang_ups() { hang_ups_.clear(); }

 private:
  std::string url_;
  bool id_is_shareable_;
  /// By filter, how often in a row the broker has hung up on being asked for it.
  std::map<std::string, unsigned> hang_ups_;
  /// How many connections in a row have ended before they were steady.
  unsigned early_losses_ = 0;
  std::string last_advice_;
};

}  // namespace edgestate
