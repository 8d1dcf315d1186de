#pragma once

#include <cstddef>
#include <random>
#include <vector>

#include "gateway/core/message.hpp"
#include "storage/live/time.hpp"

namespace edgestate {

/// Made-up devices of a small farm, which speak the native format in turn.
///
/// One in twelve falls silent for a while, and one in twelve announces that it is offline.
class Fleet {
 public:
  explicit Fleet(std::size_t devices);

  /// The next message, at `elapsed` since the fleet was switched on.
  Publication next(Duration elapsed);

 private:
  enum class State : unsigned char { unheard, reporting, offline };

  std::vector<State> states_;
  std::size_t turn_ = 0;
  std::minstd_rand random_;
};

}  // namespace edgestate
