#pragma once

#include <vector>

#include "storage/live/device_view.hpp"
#include "storage/snapshot/format.hpp"

namespace edgestate::snapshot {

/// Turns devices into rows of the log, timed on this boot's clock.
class RowEncoder {
 public:
  Row encode(const DeviceView& device);

 private:
  // Kept between devices, so that a row's text is allocated once, at its final size.
  std::string names_;
  std::string values_;
  std::vector<Moment> moments_;
  std::vector<ReadingFacts> reading_facts_;
};

}  // namespace edgestate::snapshot
