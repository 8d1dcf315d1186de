#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gateway/alerts/alert.hpp"
#include "gateway/alerts/lifecycle.hpp"
#include "storage/snapshot/persistence.hpp"

namespace edgestate::alerts {

/// What an alert is about. The members are as in `Alert`.
struct Subject {
  std::string device;
  std::string rule;
  std::string field;

  friend auto operator<=>(const Subject&, const Subject&) = default;
};

/// Holds the lifecycle of each condition that is bad or was so lately, up to a limit. It keeps the
/// firing alerts on disk, and tells its listeners of each change.
class Tracker {
 public:
  /// Fills in the alert's text, and any value. It may correct `since`.
  using Describe = std::function<void(Alert&)>;

  /// The most conditions tracked for each built-in rule, and for all of the user's rules together.
  static constexpr std::size_t most_tracked = 10'000;

  /// Takes up the alerts that fired when the gateway stopped. They are due at once.
  Tracker(Persistence& persistence, const ClockState& clock, BootTime now);

  void add_listener(AlertListener& listener) { listeners_.push_back(&listener); }
  void remove_listener(AlertListener& listener) { std::erase(listeners_, &listener); }

  /// Returns false if the finding is bad and there is no room to track it. With `use_reserve`
  /// there is twice the room.
  bool observe(const Subject& subject, Finding finding, const Terms& terms, BootTime now,
               const Describe& describe, bool use_reserve = false);
  /// The alerts of a device go with it to its new id.
  void rename(std::string_view from, std::string_view to, BootTime now);
  void make_all_due(BootTime now);

  /// A subject that needs a fresh finding by now. It is not due again until it has had one.
  std::optional<Subject> take_due(BootTime now);
  BootTime next_due() const;

  bool tracks(std::string_view device) const;
  bool tracks(const Subject& subject) const { return tracks_.contains(subject); }
  bool fires(const Subject& subject) const;
  std::vector<Subject> subjects_of(std::string_view device) const;
  /// Sorted by device, rule and field.
  std::vector<SharedAlert> firing() const;
  std::size_t firing_count() const { return firing_count_; }

 private:
  struct Track {
    Lifecycle life;
    /// Null unless it fires.
    SharedAlert alert;
    /// Its place in `due_`.
    std::optional<BootTime> due;
  };
  struct BySubject {
    using is_transparent = void;
    bool operator()(const Subject& left, const Subject& right) const { return left < right; }
    bool operator()(const Subject& left, std::string_view device) const {
      return left.device < device;
    }
    bool operator()(std::string_view device, const Subject& right) const {
      return device < right.device;
    }
  };
  using Tracks = std::map<Subject, Track, BySubject>;

  Alert draft(const Subject& subject, const Track& track, BootTime now) const;
  void announce(Track& track, Alert alert, BootTime now);
  void schedule(Tracks::iterator entry, std::optional<BootTime> due);
  std::size_t& count_for(std::string_view rule);

  Persistence& persistence_;
  Records& records_;
  const ClockState& clock_;
  std::vector<AlertListener*> listeners_;
  Tracks tracks_;
  std::set<std::pair<BootTime, Subject>> due_;
  std::map<std::string_view, std::size_t> counts_;
  std::size_t firing_count_ = 0;
  /// Counts firings. It goes into each id, so that alerts fired in one millisecond differ.
  std::uint64_t fired_ = 0;
};

}  // namespace edgestate::alerts
