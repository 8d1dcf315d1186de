#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/alerts/limits.hpp"
#include "gateway/alerts/publishing.hpp"
#include "gateway/alerts/tracker.hpp"
#include "storage/live/store.hpp"

namespace edgestate {

/// Turns what the store knows into alerts, and publishes each change to `<prefix>/events`.
///
/// This class only weighs the evidence; `alerts::Lifecycle` decides when an alert fires and ends.
/// It does no I/O and reads no clock, so it runs as well in simulated time.
class Alerts : private ChangeListener, private AlertListener {
 public:
  Alerts(Store& store, const ClockState& clock, Persistence& persistence,
         const AlertOptions& options, std::string_view prefix, Publish publish, BootTime now);
  ~Alerts() override;
  Alerts(const Alerts&) = delete;
  Alerts& operator=(const Alerts&) = delete;

  /// Marks the broker as away at start-up, until the store reports a connection.
  void await_broker() { broker_connected_ = false; }
  void reconfigure(const AlertOptions& options, BootTime now);
  /// Says how a part of the gateway is doing, such as the "disk". `cause` is for a bad finding.
  void report(std::string_view part, alerts::Finding finding, std::string_view cause, BootTime now);

  /// Does a slice of due work, and returns whether more is due. Call it after `Store::maintain`.
  bool step(BootTime now);
  /// No call of `step` has work before this time, unless the store changes meanwhile.
  BootTime next_due() const;

  void add_listener(AlertListener& listener) { tracker_.add_listener(listener); }
  void remove_listener(AlertListener& listener) { tracker_.remove_listener(listener); }
  std::vector<SharedAlert> firing() const { return tracker_.firing(); }
  std::size_t firing_count() const { return tracker_.firing_count(); }

 private:
  struct PartReport {
    alerts::Finding finding = alerts::Finding::unknown;
    std::string cause;
  };
  /// A walk over every device, to find trouble that the store has not announced.
  struct Sweep {
    std::string after;
    std::uint64_t visited = 0;
    std::uint64_t untracked = 0;
  };

  void on_update(const DeviceView& device, std::span<const FieldChange> fields) override;
  void on_status(const DeviceView& device) override;
  void on_problem(const DeviceView& device) override;
  void on_rename(std::string_view from, const DeviceView& device) override;
  void on_remove(const DeviceView& device, Removal cause) override;
  void on_bridge(std::string_view bridge, bool online, BootTime now) override;
  void on_broker(bool connected, BootTime now) override;
  void on_reassessed(BootTime now) override;
  void on_alert(const SharedAlert& alert, BootTime now) override;

  void assess(const alerts::Subject& subject, BootTime now);
  void assess_presence(const DeviceView& device);
  void assess_limits(const DeviceView& device);
  void assess_reading(const alerts::Subject& subject, const DeviceView& device,
                      const Reading& reading, const Description& description);
  void assess_bridge(std::string_view bridge, BootTime now);
  alerts::Finding presence_of(const DeviceView& device) const;
  const LimitRule* rule_for(const alerts::Subject& subject, const Description& description) const;
  bool is_down(std::string_view bridge, BootTime now) const;
  bool is_muted(std::string_view id, BootTime now) const;
  alerts::Terms lasting_trouble() const;
  void observe(const alerts::Subject& subject, alerts::Finding finding, const alerts::Terms& terms,
               BootTime now, const alerts::Tracker::Describe& describe = {});

  void request_sweep(BootTime at);
  bool sweep(BootTime now);

  Store& store_;
  const ClockState& clock_;
  std::string topic_;
  Publish publish_;
  Duration hold_;
  std::optional<alerts::Limits> limits_;
  alerts::Tracker tracker_;

  std::map<std::string, PartReport, std::less<>> parts_;
  /// Names of fields that some device's description calls a battery.
  std::set<std::string, std::less<>> battery_fields_;
  bool broker_connected_ = true;

  /// Bad findings for which the tracker had no room.
  std::uint64_t refused_ = 0;
  std::optional<Sweep> sweep_;
  std::optional<BootTime> sweep_due_;
  BootTime no_sweep_before_;
};

}  // namespace edgestate
