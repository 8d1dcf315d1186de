#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "storage/live/store.hpp"

namespace edgestate::http {

/// A walk over the listed devices in id order, in steps short enough for the loop.
class SlicedScan {
 public:
  explicit SlicedScan(const Store& store, std::string after = {})
      : store_(&store), after_(std::move(after)) {}

  /// Visits devices until `out`, which `visit` appends to, holds a slice, or the time is up.
  /// Returns whether the walk is over: at the last device, or because `visit` returned false.
  bool step(const std::string& out, const std::function<bool(const DeviceView&)>& visit);

 private:
  const Store* store_;
  std::string after_;
};

}  // namespace edgestate::http
