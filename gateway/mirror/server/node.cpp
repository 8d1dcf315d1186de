#include "gateway/mirror/server/node.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "gateway/core/text.hpp"
#include "storage/clock/system_clock.hpp"

namespace edgestate::mirror {
namespace {

constexpr Duration heartbeat_period{1000};
constexpr Duration first_reconnect_delay{100};
constexpr Duration last_reconnect_delay{2000};
constexpr Duration quick_round_trip{20};
constexpr Duration least_clock_step{500};
// Both clocks are read in whole milliseconds, and a key lives through its last one.
constexpr Duration rounding_margin{2};

Dialect ask_dialect(Connection& connection) {
  const Reply known = connection.call({"COMMAND", "INFO", "HPEXPIREAT", "HSETEX"});
  if (elements_of(element_of(*known, 0)).empty()) {
    return Dialect::key_ttl;
  }
  return elements_of(element_of(*known, 1)).empty() ? Dialect::field_ttl : Dialect::set_with_ttl;
}

}  // namespace

void Node::look_after() {
  if (boot_now() < next_look_) {
    return;
  }
  try {
    if (connection_) {
      read_clock();
      retry_delay_ = {};
    } else {
      connect();
    }
    next_look_ = boot_now() + heartbeat_period;
  } catch (const ServerError& error) {
    drop(error);
  }
}

void Node::connect() {
  connection_.emplace(address_, options_);
  connection_->log_in(options_.login);
  if (options_.database != 0) {
    connection_->call({"SELECT", std::to_string(options_.database)});
  }
  dialect_ = ask_dialect(*connection_);
  read_clock();
  problem_.clear();
  renewed_ = true;
}

void Node::read_clock() {
  const BootTime asked = boot_now();
  const Reply time = connection_->call({"TIME"});
  const BootTime answered = boot_now();
  const Duration date{number_of(element_of(*time, 0)) * 1000 +
                      number_of(element_of(*time, 1)) / 1000};

  // The server read its clock at some point between the two.
  const Duration least = date - answered.time_since_epoch() - rounding_margin;
  const Duration most = date - asked.time_since_epoch();
  if (answered - asked > quick_round_trip && least <= clock_offset_ && clock_offset_ <= most) {
    return;
  }
  renewed_ = renewed_ || std::chrono::abs(least - clock_offset_) >= least_clock_step;
  clock_offset_ = least;
}

void Node::drop(const ServerError& error) {
  connection_.reset();
  renewed_ = false;
  problem_ = fmt::format("{}: {}", printable(address_.text()), error.what());
  retry_delay_ = std::clamp(2 * retry_delay_, first_reconnect_delay, last_reconnect_delay);
  next_look_ = boot_now() + retry_delay_;
}

}  // namespace edgestate::mirror
