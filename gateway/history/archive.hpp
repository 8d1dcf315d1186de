#pragma once

#include <memory>

#include "gateway/history/renames.hpp"
#include "gateway/history/timeline.hpp"
#include "storage/snapshot/streams.hpp"

namespace edgestate::history {

/// The history's streams on disk, with the timeline and the renames that their keys depend on.
/// "Saved" and "shown" dates are explained in timeline.hpp.
struct Archive {
  Streams& streams;
  Timeline timeline;
  /// Shared with the reads under way, so a rename replaces it instead of changing it.
  std::shared_ptr<const Renames> renames;
  /// The saved date before which entries have expired.
  WallTime oldest;

  StreamKey key(std::string_view device, WallTime from) const {
    return {from, std::string(renames->id_at(device, from))};
  }
};

}  // namespace edgestate::history
