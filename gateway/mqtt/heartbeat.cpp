#include "gateway/mqtt/heartbeat.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

namespace edgestate {

Heartbeat::Heartbeat(std::string gateway_id, std::uint64_t heard)
    : payload_start_(std::move(gateway_id) + ' '), state_{.heard = heard}, number_(heard) {}

void Heartbeat::begin_connection() {
  const std::lock_guard lock(mutex_);
  state_ = {.heard = state_.heard};
  sent_on_connection_ = false;
  due_ = BootTime::min();
}

std::optional<std::string> Heartbeat::take_due(BootTime now) {
  const std::lock_guard lock(mutex_);
  if (now < due_) {
    return std::nullopt;
  }
  due_ = now + heartbeat_period;
  sent_on_connection_ = true;
  ++state_.unheard;
  state_.last_sent = now;
  return payload_start_ + std::to_string(++number_);
}

bool Heartbeat::hear(std::string_view payload, bool replayed, BootTime now) {
  const std::lock_guard lock(mutex_);
  if (!payload.starts_with(payload_start_)) {
    if (!replayed && !payload.empty()) {
      // On first hearing a second gateway, send a heartbeat at once, so that it finds out too.
      due_ = now < second_gateway_until_ ? due_ : now;
      second_gateway_until_ = now + heartbeat_period * 5 / 2;
    }
    return false;
  }
  payload.remove_prefix(payload_start_.size());
  std::uint32_t number = 0;
  if (std::from_chars(payload.data(), payload.data() + payload.size(), number).ec != std::errc{}) {
    return false;
  }
  const bool went_back = replayed && !sent_on_connection_ && number < state_.heard;
  // After a crash, the broker may know of later numbers than the snapshot does.
  number_ = std::max<std::uint64_t>(number_, number);
  state_.heard = std::max<std::uint64_t>(state_.heard, number);
  if (!replayed && sent_on_connection_) {
    state_.unheard = 0;
    state_.heard_on_connection = true;
  }
  return went_back;
}

Heartbeat::State Heartbeat::state(BootTime now) const {
  const std::lock_guard lock(mutex_);
  State state = state_;
  state.second_gateway = now < second_gateway_until_;
  return state;
}

}  // namespace edgestate
