#pragma once

#include <optional>
#include <vector>

#include "gateway/alerts/alerts.hpp"
#include "gateway/alerts/status_events.hpp"
#include "gateway/config/config.hpp"
#include "gateway/history/history.hpp"
#include "gateway/ingest/ingest.hpp"
#include "gateway/replay/recording.hpp"
#include "storage/snapshot/memory_persistence.hpp"

namespace edgestate {

/// The parts of the gateway that judge devices, on a clock that the messages move. It has no broker
/// and no file.
class Simulation {
 public:
  /// `on_event` gets what would go to `<prefix>/events`. Outages cost time to keep, so are
  /// optional.
  Simulation(const Config& config, WallTime start, const Publish& on_event, bool keeps_outages);

  /// A message from before the present time, as after a step of the date, arrives at the present.
  void take(const RecordedMessage& message);
  /// Does what would have been due by then, each thing at its own time.
  void run_until(WallTime end);

  BootTime now() const { return now_; }
  const ClockState& clock() const { return clock_; }
  const Store& store() const { return store_; }
  const Ingest& ingest() const { return ingest_; }
  Alerts& alerts() { return *alerts_; }
  /// Newest first. If there were very many, the oldest are gone.
  std::vector<history::Outage> outages();

 private:
  void work();
  BootTime next_due() const;

  BootTime now_;
  BootTime worked_at_;
  ClockState clock_;
  Store store_;
  MemoryPersistence persistence_;
  Ingest ingest_;
  std::optional<StatusEvents> events_;
  std::optional<Alerts> alerts_;
  std::optional<History> history_;
};

}  // namespace edgestate
