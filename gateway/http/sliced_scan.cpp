#include "gateway/http/sliced_scan.hpp"

#include <chrono>

#include "gateway/http/exchange.hpp"
#include "storage/clock/system_clock.hpp"

namespace edgestate::http {

bool SlicedScan::step(const std::string& out, const std::function<bool(const DeviceView&)>& visit) {
  // Reading the clock costs as much as passing over a device.
  constexpr unsigned devices_between_looks = 8;
  const auto ends = std::chrono::steady_clock::now() + std::chrono::microseconds{300};
  unsigned visited = 0;
  bool wanted = true;
  std::string last;
  const bool at_end =
      store_->scan(after_, boot_now(), Scope::listed, [&](const DeviceView& device) {
        wanted = visit(device);
        const bool late =
            ++visited % devices_between_looks == 0 && std::chrono::steady_clock::now() >= ends;
        if (wanted && !late && out.size() < BodyStream::slice_bytes) {
          return true;
        }
        last = device.id();
        return false;
      });
  after_ = std::move(last);
  return at_end || !wanted;
}

}  // namespace edgestate::http
