#pragma once

#include <string>
#include <string_view>

#include "storage/live/time.hpp"

namespace edgestate::live {

/// Tells a device whose clock has gone back from one that sends a backlog. Both send times that are
/// too old, but only a backlog's times rise faster than the messages arrive.
class LaggingClock {
 public:
  /// The key of the device note in which this state is kept between messages.
  static constexpr std::string_view note = "$clock";

  /// `packed` is that note's bytes, or empty if the device has none.
  explicit LaggingClock(std::string_view packed);
  std::string pack() const;

  /// Takes one more live message whose time is too old. Returns whether the clock has gone back, so
  /// that its readings are to be dated by their arrival.
  bool take(BootTime stated, BootTime arrived);

 private:
  struct Run {
    Duration::rep last_stated = 0;
    Duration::rep lag = 0;
    Duration::rep messages = 0;
  };

  Run run_;
};

}  // namespace edgestate::live
