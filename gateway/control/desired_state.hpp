#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gateway/control/disk.hpp"
#include "gateway/control/leases.hpp"

namespace edgestate::control {

/// The most devices with desired values. Each has a `Delivery`, which is outside the store's cap.
inline constexpr std::size_t most_desired_devices = 10'000;

/// Takes desired values to their devices, and drops them when they are reported or run out.
///
/// The values are in the store, which a listener may not change. So a change to a device only
/// schedules a "visit" to it, and `step` makes the visits.
class DesiredState : public ChangeListener {
 public:
  using Done = std::function<void(const std::optional<Refusal>&)>;

  /// Takes over the values in the restored store. It assumes that there is no broker yet.
  DesiredState(const Environment& environment, Disk& disk, Leases& leases);
  ~DesiredState() override;
  DesiredState(const DesiredState&) = delete;
  DesiredState& operator=(const DesiredState&) = delete;

  /// Merges the patch, or throws `Refusal`. `done` is called when it is on disk, which is at once
  /// if it changes nothing; only then is it sent. If it cannot be saved, its values are dropped.
  void write(std::string_view id, DesiredPatch patch, std::optional<std::string_view> lease_id,
             Done done);

  /// Takes note of a command that this gateway retained for the device, so that a leftover from an
  /// earlier run can be cleared.
  void notice_retained(std::string_view id);
  /// Sends values again when their device or its bridge announces "online", even if it seemed
  /// online all along: it may have restarted.
  void notice(const Observation& observation);
  /// The devices' lease has ended, or is no longer in doubt.
  void notice_lease(std::span<const std::string> devices);
  /// Sends every value again, as when the sources have changed and with them perhaps the topics.
  void resend_all();

  /// Does a slice of due work, and returns whether more is due.
  bool step();
  BootTime next_due() const;

  void on_update(const DeviceView& device, std::span<const FieldChange> fields) override;
  void on_status(const DeviceView& device) override;
  void on_remove(const DeviceView& device, Removal cause) override;
  void on_bridge(std::string_view bridge, bool online, BootTime now) override;
  void on_broker(bool connected, BootTime now) override;

 private:
  /// What is remembered of a device that has values, or a retained message to clear.
  struct Delivery {
    BootTime visit_at = BootTime::max();
    /// The values of writes up to this one have been sent.
    std::uint64_t sent_through = 0;
    /// The permit of the last message, which may still be queued for the broker, and what
    /// `sent_through` goes back to if that message is taken back.
    std::shared_ptr<Permit> permit;
    std::uint64_t sent_before_permit = 0;
    /// `epoch_` when the values were last sent.
    std::uint64_t epoch = 0;
    BootTime last_bridge_resend;
    /// How many values were kept back at the last visit.
    std::size_t withheld = 0;
    bool online = false;
    /// The device may have missed what was sent.
    bool resend = false;
    /// Values have been dropped since the last message, so a retained one must be rewritten.
    bool shrunk = false;
    /// The topic of the retained message on the broker. Empty if there is none.
    std::string retained_topic;
    /// The names that the device has reported since the last visit.
    std::set<std::string> reported;
  };
  using Deliveries = std::map<std::string, Delivery, std::less<>>;
  using Entry = Deliveries::value_type;

  Entry* find(std::string_view id);
  Entry& track(std::string_view id);
  void book(Entry& entry, BootTime at);
  void book_now(Entry& entry);
  void visit_all();

  DesiredValues stored_values(std::string_view id) const;
  /// Takes out what has been reported or has run out, and returns whether there was any. The
  /// names of those that have run out go to `unconfirmed`.
  bool drop_finished(DesiredValues& values, const Delivery& delivery,
                     std::vector<std::string>& unconfirmed);
  void report_unconfirmed(std::string_view id, std::span<const std::string> fields);
  /// Stops the last message if it has not left yet, and returns whether it had not. The next visit
  /// then sends what still stands.
  static bool take_back(Delivery& delivery);
  void finish_write(const std::string& id, std::uint64_t write, bool saved);

  void visit(Entry& entry);
  /// True once for each resend that is due behind the device's bridge.
  bool take_bridge_resend(const DeviceView& device, Delivery& delivery) const;
  bool is_in_doubt(const DesiredValue& value);
  /// When the first of the values runs out, or its lease does.
  BootTime first_end_of(const DesiredValues& values);
  /// Returns false if the queue to the broker is full.
  bool deliver(Entry& entry, const DesiredValues& values);

  const Environment& environment_;
  Disk& disk_;
  Leases& leases_;

  Deliveries deliveries_;
  std::set<std::pair<BootTime, std::string_view>> visits_;
  /// While every device is being visited, the last one so far.
  std::optional<std::string> round_after_;
  /// Planned resends: when, and to the devices behind which bridge.
  std::set<std::pair<BootTime, std::string>> bridge_resends_;
  /// The resends that are due in this round of visits, by bridge.
  std::map<std::string, BootTime, std::less<>> resending_behind_;

  std::uint64_t last_write_ = 0;
  std::uint64_t last_saved_write_ = 0;
  /// Counts the calls of `resend_all`.
  std::uint64_t epoch_ = 0;
  bool connected_ = false;
  bool clock_synchronised_;
};

/// A device's desired values as clients see them: none whose time is up.
DesiredValues desired_of(const DeviceView& device, const ClockState& clock);

}  // namespace edgestate::control
