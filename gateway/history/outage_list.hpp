#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gateway/history/outages.hpp"

namespace edgestate::history {

/// An outage as users see it, with corrected ("shown") dates. Text that does not apply is empty.
struct Outage {
  OutageKind kind = OutageKind::device;
  std::string device;
  std::string status;
  std::string reason;
  WallTime from;
  std::optional<WallTime> to;
  /// The cause, if it ended because the device was removed and not because it came back.
  std::string removed;
};

/// Empty members do not narrow the list.
struct OutageFilter {
  /// Keep the outages that overlap this time.
  std::optional<WallTime> since;
  std::optional<WallTime> until;
  std::string device;
  std::string group;
  std::vector<OutageKind> kinds;
  std::size_t limit = 100;
  std::optional<StreamKey> after;
};

struct OutagePage {
  /// Newest first.
  std::vector<Outage> outages;
  /// The `after` of the next page.
  std::optional<StreamKey> next;
  /// Why the file could not be read.
  std::optional<std::string> failure;
};

/// `done` is called later.
void list_outages(const Archive& archive, OutageFilter filter,
                  std::function<void(OutagePage)> done);

}  // namespace edgestate::history
