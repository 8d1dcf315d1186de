#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "gateway/core/loop.hpp"
#include "gateway/mirror/feed.hpp"
#include "gateway/mirror/mirror_options.hpp"
#include "gateway/mirror/mirror_status.hpp"
#include "gateway/mirror/status_feed.hpp"
#include "gateway/mirror/worker.hpp"

namespace edgestate {

/// Keeps a copy of the store's fresh readings, and of its statuses if asked to, in Redis or Valkey.
///
/// On the loop, it passes jobs between the feeds, which follow the store, and the worker, which
/// talks to the servers.
class Mirror {
 public:
  /// For a store that has been restored. `name` tells this gateway from the others of its site.
  Mirror(Loop& loop, Store& store, const ClockState& clock, const MirrorOptions& options,
         const std::string& name, std::uint64_t seed);

  MirrorStatus status() const;
  /// After the loop has stopped: sends what is waiting, for a second at most.
  void finish();

 private:
  void tick();
  /// Returns whether to call again before running the job.
  bool fill_job(BootTime now);
  void prepare_job();
  void start_job();
  bool collect_job(Duration patience);
  void log_news();

  Loop& loop_;
  mirror::Feed feed_;
  std::optional<mirror::StatusFeed> status_feed_;
  mirror::Worker worker_;

  enum class Phase : std::uint8_t { idle, filling, running };
  Phase phase_ = Phase::idle;
  mirror::Job job_;
  BootTime last_started_;

  bool logged_synced_ = false;
  std::string logged_error_;
  BootTime next_warning_;
};

}  // namespace edgestate
