#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "storage/live/store.hpp"

namespace edgestate::mirror {

/// A walk over every device, a slice at a time.
class Pass {
 public:
  explicit Pass(Scope scope = Scope::stored) : scope_(scope) {}

  /// Every device will be visited after this call. A walk that is under way finishes first, so that
  /// frequent requests cannot starve the last ids.
  void request();
  /// Goes on until `visit` returns false or the walk ends.
  void advance(const Store& store, BootTime now,
               const std::function<bool(const DeviceView&)>& visit);

  bool running() const { return running_; }
  /// About how many visits are still to come, in a store of this many devices.
  std::uint64_t remaining(std::uint64_t devices) const;

 private:
  Scope scope_;
  bool running_ = false;
  bool again_ = false;
  std::string after_;
  std::uint64_t visited_ = 0;
};

}  // namespace edgestate::mirror
