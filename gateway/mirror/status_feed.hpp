#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "gateway/mirror/backlog.hpp"
#include "gateway/mirror/job.hpp"
#include "gateway/mirror/ledger.hpp"
#include "gateway/mirror/mirror_status.hpp"
#include "gateway/mirror/pass.hpp"
#include "storage/clock/system_clock.hpp"
#include "storage/live/store.hpp"

namespace edgestate::mirror {

/// Decides what to write to the site's hash of statuses, and to this gateway's key. Like `Feed`, it
/// does no I/O and reads no clock.
///
/// The hash never expires, so a reader may believe this gateway's entries only while its key
/// exists. The key is therefore written only while every entry is known to be right.
class StatusFeed : private ChangeListener {
 public:
  /// `gateway` tells it from the others of its site. Keeps a reference to the clock.
  StatusFeed(Store& store, const ClockState& clock, std::string gateway, Duration key_ttl,
             BootTime now, std::uint64_t seed);
  ~StatusFeed() override;
  StatusFeed(const StatusFeed&) = delete;
  StatusFeed& operator=(const StatusFeed&) = delete;

  /// Adds one slice of work.
  void fill(StatusJob& job, BootTime now);
  void settle(const StatusJob& job, const Report& report, BootTime now);

  void add_to(MirrorStatus& figures, BootTime now) const;

 private:
  void on_update(const DeviceView& device, std::span<const FieldChange> fields) override;
  void on_status(const DeviceView& device) override;
  void on_problem(const DeviceView& device) override;
  void on_rename(std::string_view from, const DeviceView& device) override;
  void on_remove(const DeviceView& device, Removal cause) override;
  void on_bridge(std::string_view bridge, bool online, BootTime now) override;
  void on_broker(bool connected, BootTime now) override;
  void on_reassessed(BootTime now) override;

  void note(std::string_view device, BootTime now);
  void note_if_changed(const DeviceView& device);
  /// Writes every entry again, and then lists the hash to remove those of devices that are gone.
  void resync(BootTime now);

  Write changed_entries(BootTime now);
  void add_if_changed(Write& write, const DeviceView& device);
  void add_gateway_key(StatusJob& job, BootTime now);
  void add_audit(StatusJob& job, BootTime now);
  void settle_page(const StatusPage& page, BootTime now);

  std::uint32_t digest_of(const DeviceView& device) const;
  std::string entry_of(const DeviceView& device) const;
  std::string counts() const;

  Store& store_;
  const ClockState& clock_;
  std::string gateway_;
  /// How each of this gateway's entries ends.
  std::string signature_;
  Duration key_ttl_;

  Backlog backlog_;
  /// A digest of each entry as it was last sent.
  Ledger sent_;
  /// Counts resyncs. It is part of each digest, so that a resync makes every entry look changed.
  std::uint32_t resyncs_ = 0;
  /// Finds the changes that the store does not announce one by one.
  Pass sweep_{Scope::listed};
  BootTime next_sweep_;
  Pass audit_{Scope::listed};
  /// Where the listing goes on, while a resync is not finished.
  std::optional<std::string> cursor_;
  /// The value of `resyncs_` when the last page was asked for, and when a page last came.
  std::uint32_t asked_in_ = 0;
  BootTime listed_at_;

  std::string sent_counts_;
  BootTime next_count_;
  BootTime next_renewal_;

  bool reachable_ = false;
  std::optional<BootTime> behind_since_;
  std::optional<BootTime> retry_at_;
  /// How many entries the job that is out changes.
  std::size_t out_changes_ = 0;
  std::string refusal_;
};

}  // namespace edgestate::mirror
