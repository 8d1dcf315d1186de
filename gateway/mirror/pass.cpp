#include "gateway/mirror/pass.hpp"

#include <algorithm>
#include <utility>

namespace edgestate::mirror {

void Pass::request() {
  again_ = visited_ > 0;
  running_ = true;
}

void Pass::advance(const Store& store, BootTime now,
                   const std::function<bool(const DeviceView&)>& visit) {
  if (!running_) {
    return;
  }
  std::string last;
  const bool ended = store.scan(after_, now, scope_, [&](const DeviceView& device) {
    ++visited_;
    const bool goes_on = visit(device);
    if (!goes_on) {
      last = device.id();
    }
    return goes_on;
  });
  after_ = std::move(last);
  if (ended) {
    visited_ = 0;
    running_ = std::exchange(again_, false);
  }
}

std::uint64_t Pass::remaining(std::uint64_t devices) const {
  if (!running_) {
    return 0;
  }
  return again_ ? devices : devices - std::min(devices, visited_);
}

}  // namespace edgestate::mirror
