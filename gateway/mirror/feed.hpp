#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "gateway/mirror/backlog.hpp"
#include "gateway/mirror/job.hpp"
#include "gateway/mirror/ledger.hpp"
#include "gateway/mirror/mirror_status.hpp"
#include "gateway/mirror/pass.hpp"
#include "storage/live/store.hpp"

namespace edgestate::mirror {

/// Decides what to write to the servers. It does no I/O and reads no clock.
///
/// Changes wait in a bounded backlog. When one is lost, to a full backlog or a failed write, or
/// when a server may have lost some, a resync makes up for it: every device is written whole, and
/// then the site's keys are listed to find those of deleted devices.
///
/// One job is out at a time: `fill` it, have it run, and `settle` it.
class Feed : private ChangeListener {
 public:
  static constexpr std::size_t most_backlog_bytes = std::size_t{2} << 20;
  /// A job is closed once it has reached this.
  static constexpr std::size_t full_job_bytes = std::size_t{1} << 20;

  /// Assumes that an earlier run wrote the keys of the devices that are already in the store.
  Feed(Store& store, Duration while_online_ttl, BootTime now, std::uint64_t seed);
  ~Feed() override;
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;

  /// Adds a slice of work to the job. Returns whether to call again before running it.
  bool fill(Job& job, BootTime now);
  void settle(const Job& job, BootTime now);

  /// Whether the next job should follow at once, and not wait for changes to gather.
  bool is_pressed() const;
  MirrorStatus status(BootTime now) const;

 private:
  void on_update(const DeviceView& device, std::span<const FieldChange> fields) override;
  void on_expire(const DeviceView& device, std::span<const std::string> fields) override;
  void on_status(const DeviceView& device) override;
  void on_rename(std::string_view from, const DeviceView& device) override;
  void on_remove(const DeviceView& device, Removal cause) override;
  void on_bridge(std::string_view bridge, bool online, BootTime now) override;
  void on_broker(bool connected, BootTime now) override;
  void on_reassessed(BootTime now) override;

  template <typename Edit>
  bool note(std::string_view device, BootTime now, const Edit& edit);
  bool note_whole(std::string_view device, BootTime now);

  void fall_behind(BootTime now);
  void resync(BootTime now);
  void retry_later(BootTime now);
  void notice_if_synced();

  void start_what_is_due(BootTime now);
  void drain_backlog(Job& job, BootTime now);
  void advance_passes(Job& job, BootTime now);
  void audit(Job& job, BootTime now);
  void ask_for_listing(Job& job);
  /// Each returns the effort that it took.
  std::size_t add_write(Job& job, const DeviceView& device, Change change);
  std::size_t add_deletion(Job& job, std::string_view device, bool orphan);

  void settle_writes(const Job& job, BootTime now);
  void settle_listing(const Report& report, BootTime now);

  Store& store_;
  Duration while_online_ttl_;
  Backlog backlog_{most_backlog_bytes};
  Ledger ledger_;
  BootTime next_ageing_;

  /// Writes every device whole.
  Pass resync_;
  /// Rewrites deadlines after an outage of a bridge or the broker, which changes statuses with no
  /// callback for each device.
  Pass recheck_;
  /// Moves the deadlines of `while_online` readings.
  Pass renewal_;
  std::optional<BootTime> next_renewal_;
  /// Looks at a few hashes each second, to notice a server that was emptied while connected.
  Pass audit_;
  BootTime next_audit_;
  Listing listing_ = Listing::none;

  /// Since when the server may lack something that is not in the backlog.
  std::optional<BootTime> behind_since_;
  std::optional<BootTime> retry_at_;
  Duration retry_delay_;
  /// The oldest change in the job that is out, and how many it has.
  std::optional<BootTime> out_since_;
  std::uint64_t out_changes_ = 0;
  bool pressed_ = false;

  Health health_;
  std::string refusal_;
  std::uint64_t writes_ = 0;
  std::uint64_t resyncs_ = 0;
};

}  // namespace edgestate::mirror
