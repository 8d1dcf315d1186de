#pragma once

#include <functional>
#include <optional>

#include "gateway/alerts/alerts.hpp"
#include "gateway/alerts/group_summaries.hpp"
#include "gateway/alerts/status_events.hpp"
#include "gateway/app/heap_trimmer.hpp"
#include "gateway/app/service_manager.hpp"
#include "gateway/app/snapshot_log.hpp"
#include "gateway/config/config.hpp"
#include "gateway/control/control.hpp"
#include "gateway/core/loop.hpp"
#include "gateway/history/history.hpp"
#include "gateway/http/server.hpp"
#include "gateway/ingest/ingest.hpp"
#include "gateway/mirror/mirror.hpp"
#include "gateway/mqtt/link.hpp"
#include "gateway/mqtt/link_records.hpp"
#include "gateway/notify/notifier.hpp"
#include "gateway/registry/registry.hpp"
#include "storage/clock/system_clock.hpp"
#include "storage/live/store.hpp"
#include "storage/snapshot/snapshotter.hpp"

namespace edgestate {

/// Owns the parts of a running gateway and connects them.
///
/// A part that reacts to changes is a member here. It listens to the store, whose `on_broker` tells
/// it of each connection, sends through `publisher()`, and gets its slices of work from `work()`.
class Gateway : private control::Host, private LinkListener, private Subscriber {
 public:
  /// Restores, binds and starts to connect, in that order. Throws if it cannot.
  Gateway(Config config, std::function<Config()> read_config);

  /// Serves until SIGTERM or SIGINT, and returns the exit code.
  int run();

 private:
  Publish publisher();
  void handle_signals();
  RestoreReport restore();
  void start_control(bool salvaged);
  void connect(const std::optional<LastRun>& last_run);

  BootTime now() const override;
  std::optional<CommandTopic> command_topic(std::string_view id) const override;
  bool publish(Publication publication) override;
  std::size_t largest_payload(std::string_view topic) const override;
  void wake() override;
  void on_unconfirmed(const DeviceView& device, std::span<const std::string> fields) override;

  void on_message(const Message& message) override;
  void on_connection(bool connected, BootTime at) override;
  void on_older_save(BootTime at) override;
  void on_memory(const LinkMemory& memory) override;

  bool add_topic(std::string_view topic) override { return link_->add_topic(topic); }
  void drop_topic(std::string_view topic) override { link_->drop_topic(topic); }

  void tick();
  BootTime next_due() const;
  void refresh_clock(BootTime now);
  void report_health(const SnapshotStatus& snapshot);
  void work();
  void work_soon();

  void reload();
  void apply_reloaded(const Config& wanted);
  void end_reload();

  int shut_down();

  /// The configuration in force. A reload updates only the parts that need no restart.
  Config config_;
  std::function<Config()> read_config_;
  HeapTrimmer heap_trimmer_;
  ServiceManager service_manager_;
  Loop loop_;
  SystemClock clock_;
  BootTime started_;
  Store store_;
  Snapshotter snapshots_;
  SnapshotLog snapshot_log_;
  Ingest ingest_;
  std::optional<Registry> registry_;
  std::optional<StatusEvents> events_;
  std::optional<GroupSummaries> summaries_;
  std::optional<Alerts> alerts_;
  std::optional<Notifier> notifier_;
  std::optional<Control> control_;
  std::optional<History> history_;
  std::optional<Mirror> mirror_;
  std::optional<HttpServer> http_;
  std::optional<LinkRecords> link_records_;
  std::optional<RetainedTopics> retained_;
  std::optional<Link> link_;

  BootTime clock_refreshed_;
  bool broker_reached_ = false;
  bool work_posted_ = false;
  bool reloading_ = false;
  bool reload_again_ = false;
};

}  // namespace edgestate
