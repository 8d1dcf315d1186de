#include "storage/live/presence/lagging_clock.hpp"

#include <cstring>

namespace edgestate::live {

LaggingClock::LaggingClock(std::string_view packed) {
  if (packed.size() == sizeof run_) {
    std::memcpy(&run_, packed.data(), sizeof run_);
  }
}

std::string LaggingClock::pack() const {
  return {reinterpret_cast<const char*>(&run_), sizeof run_};
}

bool LaggingClock::take(BootTime stated, BootTime arrived) {
  constexpr Duration tolerance = std::chrono::seconds{5};
  constexpr int messages_needed = 3;
  const Duration lag = arrived - stated;
  const Duration::rep time = stated.time_since_epoch().count();
  if (run_.messages == 0 || time < run_.last_stated ||
      std::chrono::abs(lag - Duration{run_.lag}) > tolerance) {
    run_ = {time, lag.count(), 1};
  } else if (time > run_.last_stated) {
    // The messages of one report share a time, and count once.
    run_.last_stated = time;
    ++run_.messages;
  }
  return run_.messages >= messages_needed;
}

}  // namespace edgestate::live
