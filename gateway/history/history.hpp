#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "gateway/history/open_buckets.hpp"
#include "gateway/history/outage_list.hpp"
#include "gateway/history/recent_points.hpp"
#include "gateway/history/settings.hpp"
#include "gateway/history/uptime.hpp"
#include "storage/live/store.hpp"
#include "storage/snapshot/persistence.hpp"

namespace edgestate {

/// The past: outages, uptime, buckets and the latest values of fields.
///
/// It listens to the store, and reads no clock. Make it after the store has been restored and given
/// its overrides, and while the store has no broker.
class History : private ChangeListener {
 public:
  History(Store& store, const ClockState& clock, Persistence& persistence, HistoryOptions options,
          const std::optional<LastRun>& last_run, BootTime now, std::uint64_t seed);
  ~History() override;
  History(const History&) = delete;
  History& operator=(const History&) = delete;

  /// Does a slice of due work, and returns whether more is due. Call it after `Store::maintain`.
  bool step(BootTime now);
  /// No call of `step` has work before this time, unless the store or the clock changes.
  BootTime next_due() const;
  /// Queues the unfinished buckets and the timeline for saving. Call it before the last snapshot.
  void finish(BootTime now);

  history::RecentPoints& recent() { return recent_; }
  /// False with `max_disk = 0`. The calls below then answer at once, with nothing.
  bool is_saved() const { return saved_.has_value(); }

  void list_outages(history::OutageFilter filter, std::function<void(history::OutagePage)> done);
  void read_downtimes(history::Downtimes::Span window, history::Downtimes::Done done);
  std::optional<history::Uptime> uptime_of(const DeviceView& device,
                                           const history::Downtimes& downtimes) const;
  /// Starts to keep buckets of a numeric field. Returns false if there is no room.
  bool follow(const DeviceView& device, std::string_view field);
  void read_buckets(history::BucketQuery query, BootTime now,
                    std::function<void(history::BucketList)> done);

 private:
  /// The parts that write to the disk.
  struct Saved {
    Saved(const Store& store, history::Archive opened, Records& first_seen, std::size_t most_fields,
          BootTime now);

    history::Archive archive;
    history::OutageTracker outages;
    history::Arrivals arrivals;
    history::OpenBuckets buckets;
  };

  void on_add(const DeviceView& device) override;
  void on_update(const DeviceView& device, std::span<const FieldChange> fields) override;
  void on_expire(const DeviceView& device, std::span<const std::string> fields) override;
  void on_status(const DeviceView& device) override { review(device); }
  void on_problem(const DeviceView& device) override { review(device); }
  void on_rename(std::string_view from, const DeviceView& device) override;
  void on_remove(const DeviceView& device, Removal cause) override;
  void on_bridge(std::string_view bridge, bool online, BootTime now) override;
  void on_broker(bool connected, BootTime now) override;
  void on_reassessed(BootTime /*now*/) override { sweep_wanted_ = true; }

  void review(const DeviceView& device);
  bool step_saved(BootTime now);
  void begin_quarter(BootTime now);
  bool step_sweep(BootTime now);

  Store& store_;
  const ClockState& clock_;
  Persistence& persistence_;
  HistoryOptions options_;
  history::RecentPoints recent_;
  std::optional<Saved> saved_;
  BootTime next_quarter_ = BootTime::max();

  /// A sweep reviews every device, for changes that the store does not tell one by one.
  bool sweep_wanted_ = true;
  /// The last id visited, while a sweep runs.
  std::optional<std::string> swept_;
};

}  // namespace edgestate
