#pragma once

#include <functional>
#include <optional>

#include "gateway/control/control.hpp"
#include "gateway/core/loop.hpp"
#include "gateway/core/message.hpp"
#include "gateway/history/history.hpp"
#include "gateway/ingest/ingest.hpp"
#include "gateway/mirror/mirror.hpp"
#include "gateway/notify/notifier.hpp"
#include "gateway/registry/registry.hpp"
#include "storage/clock/system_clock.hpp"
#include "storage/live/store.hpp"
#include "storage/snapshot/snapshotter.hpp"

namespace edgestate {

/// The parts of the gateway that routes may use.
struct Services {
  Loop& loop;
  Store& store;
  Ingest& ingest;
  Snapshotter& snapshots;
  Control& control;
  const Alerts& alerts;
  Notifier& notifier;
  History& history;
  Registry& registry;
  const ClockState& clock;
  std::function<LinkStatus()> link_status;
  const std::optional<Mirror>& mirror;
  BootTime started;
};

}  // namespace edgestate
