#include "gateway/notify/heartbeat.hpp"

#include <spdlog/spdlog.h>

namespace edgestate::notify {
namespace {

constexpr Duration heartbeat_period = std::chrono::minutes{1};

}  // namespace

void Heartbeat::reconfigure(const std::optional<client::Endpoint>& endpoint) {
  if (endpoint != endpoint_) {
    *this = Heartbeat{};
    endpoint_ = endpoint;
  }
}

void Heartbeat::step(bool healthy, BootTime now) {
  if (has_ended(attempt_)) {
    const DeliveryResult result = attempt_.get();
    if (result.error.empty()) {
      last_sent_ = now;
    } else if (result.error != error_) {
      spdlog::warn("cannot fetch heartbeat_url: {}", result.error);
    }
    error_ = result.error;
  }
  if (endpoint_ && healthy && !attempt_.valid() && (!due_ || now >= *due_)) {
    due_ = now + heartbeat_period;
    attempt_ = start_delivery(*endpoint_, [] { return client::HttpRequest{}; });
  }
}

}  // namespace edgestate::notify
