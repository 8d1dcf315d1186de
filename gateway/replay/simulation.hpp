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

/// Runs the gateway's decoding, store and alerts on a simulated clock, which follows the messages'
/// times. It has no broker and no snapshot file.
class Simulation {
 public:
  /// `on_event` gets what would go to `<prefix>/events`. Outages cost time to keep, so are
  /// optional.
  Simulation(const Config& config, WallTime start, const Publish& on_event, bool keeps_outages);

  /// Advances the clock to the message's time and ingests it. The clock never goes back: a message
  /// with an earlier time, as after a step of the date, arrives at `now()`.
  void take(const RecordedMessage& message);
  /// Advances the clock to `end`, running each expiry and alert at the time it falls due.
  void run_until(WallTime end);

  BootTime now() const { return now_; }
  const ClockState& clock() const { return clock_; }
  const Store& store() const { return store_; }
  const Ingest& ingest() const { return ingest_; }
  Alerts& alerts() { return *alerts_; }
  /// The outages, newest first. Needs `keeps_outages`. Past 4 MiB of them, the oldest are dropped.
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
