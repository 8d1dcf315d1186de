#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "gateway/mqtt/link.hpp"
#include "storage/snapshot/persistence.hpp"

namespace edgestate {

/// Keeps the link's memory in the snapshot.
class LinkRecords {
 public:
  explicit LinkRecords(Persistence& persistence);

  /// The start of a new link. The caller adds the filters.
  Link::Start start(const std::optional<LastRun>& last_run, const ClockState& clock) const;
  void keep(const LinkMemory& memory);
  /// Saves the heartbeat's number, if it has changed. It is saved only along with a message, so
  /// that an idle gateway writes nothing. A broker that replays a lower number has lost what came
  /// after.
  void note_stored_message();

 private:
  Records& records_;
  LinkMemory memory_;
  bool heartbeat_is_kept_ = true;
};

/// The topics on which this gateway has retained a message, in this run or an earlier one. It
/// clears no others, as they may be a second gateway's.
class RetainedTopics {
 public:
  explicit RetainedTopics(Persistence& persistence);

  /// Whether a message that the broker replays there may be this gateway's.
  bool contains(std::string_view topic) const;
  /// Call it with each message that goes to the broker.
  void note(const Publication& publication);
  void on_connection(bool connected, BootTime now);
  /// The broker may have brought back messages that were cleared long ago.
  void on_older_save() { broker_went_back_ = true; }
  /// Stops counting a topic as this gateway's once its clearing has surely reached the broker.
  void step(BootTime now);

 private:
  Records& records_;
  // The topics cleared in this period, and in the one before.
  std::set<std::string> just_cleared_;
  std::set<std::string> cleared_before_;
  /// Oldest first.
  std::deque<std::string> given_up_;
  bool broker_went_back_ = false;
  BootTime period_ends_ = BootTime::max();
};

}  // namespace edgestate
