#pragma once

#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gateway/alerts/alerts.hpp"
#include "gateway/notify/heartbeat.hpp"
#include "gateway/notify/notify_options.hpp"
#include "gateway/notify/outbox.hpp"

namespace edgestate {

struct TargetStatus {
  std::string name;
  NotifyFormat format = NotifyFormat::json;
  /// Changes of alerts that it has not been told yet.
  std::uint64_t waiting = 0;
  TargetHealth health;
};

/// Takes the alerts to the targets. Each has its own outbox and its own request under way, so a
/// slow one holds up nothing else.
class Notifier : private AlertListener {
 public:
  Notifier(Alerts& alerts, Persistence& persistence, const ClockState& clock,
           const NotifyOptions& options, BootTime now);
  ~Notifier() override;
  Notifier(const Notifier&) = delete;
  Notifier& operator=(const Notifier&) = delete;

  /// A target that stays keeps its outbox. A new one is told what fires now.
  void reconfigure(const NotifyOptions& options, BootTime now);

  /// Call it at least once a second. After alerts change, call it before the snapshotter's next
  /// step, so that an alert is never saved without its outbox entry.
  void step(BootTime now);
  /// In the past while a notification waits or is being sent, as `step` must then poll.
  BootTime next_due() const;
  /// Waits a moment for the requests under way, so that a restart does not repeat them.
  void finish(BootTime now);

  std::vector<TargetStatus> status() const;
  notify::Heartbeat& heartbeat() { return heartbeat_; }

 private:
  struct Channel {
    NotifyTarget target;
    notify::Outbox outbox;
    /// Valid while a request is under way.
    std::future<notify::DeliveryResult> attempt;
    bool record_outdated = true;
    /// A notification is held back until save number `awaited_save` is done, or `disk_deadline`.
    std::uint64_t awaited_save = 0;
    BootTime disk_deadline;
    bool owes_reminder = false;
    BootTime refreshed;
  };

  void on_alert(const SharedAlert& alert, BootTime now) override;

  void time_reminders(BootTime now);
  bool collect(Channel& channel, BootTime now);
  void remind(Channel& channel, BootTime now);
  void send(Channel& channel, BootTime now);
  void write_records();

  Alerts& alerts_;
  Records& records_;
  const ClockState& clock_;
  NotifyOptions options_;
  std::vector<Channel> channels_;
  notify::Heartbeat heartbeat_;

  /// The time of the last reminder, or else of the first alert. None while no alert fires.
  std::optional<BootTime> reminded_;
  bool unsaved_ = false;
  BootTime next_routine_save_;
  std::uint64_t saves_begun_ = 0;
  /// Shared with the saves' callbacks, which may outlive this object.
  std::shared_ptr<std::uint64_t> saves_done_ = std::make_shared<std::uint64_t>();
};

}  // namespace edgestate
