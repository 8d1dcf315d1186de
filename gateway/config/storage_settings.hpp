#pragma once

#include "gateway/settings/document.hpp"
#include "gateway/settings/overrides.hpp"
#include "storage/live/settings.hpp"
#include "storage/snapshot/snapshotter.hpp"

// The storage library is installed by itself and reads no file, so its keys are read here.

namespace edgestate {

PartKeys storage_keys();

/// Reads `[store]` into `store`, and checks the whole.
void read_store(const Entry& top, const Overrides& overrides, StoreSettings& store);

SnapshotOptions read_snapshot(const Entry& top, const Overrides& overrides);

bool read_clock_trusted(const Entry& top);

}  // namespace edgestate
