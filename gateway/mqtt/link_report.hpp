#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "gateway/core/message.hpp"
#include "gateway/mqtt/inbox.hpp"
#include "gateway/mqtt/session.hpp"

namespace edgestate {

/// Keeps the link's status, logs its changes, and passes copies of it to the loop. Only `received`
/// is for the loop's thread; the other calls are for the link's.
class LinkReport {
 public:
  LinkReport(Inbox& inbox, const std::string& url, std::vector<std::string> filters);

  const LinkStatus& status() const { return status_; }

  void set_connected(const Terms& terms);
  void set_disconnected(const std::string& problem);
  /// Also forgets which filters were refused.
  void set_filters(std::vector<std::string> filters);
  void note_refused(const std::string& filter) { status_.refused_filters.push_back(filter); }
  void count_dropped_by_broker(std::uint64_t count) { status_.dropped_by_broker += count; }
  /// Returns whether the warnings have changed.
  bool set_warnings(const std::vector<std::string>& warnings);

  /// Passes the status to the loop. It goes through the inbox, so that it cannot overtake messages.
  /// No request can come between the new status and `in_same_task`.
  void send(std::function<void()> in_same_task = [] {});
  /// The last status that has reached the loop.
  const LinkStatus& received() const { return received_; }

 private:
  void log_once(const std::string& problem);

  Inbox& inbox_;
  LinkStatus status_;
  std::uint64_t connections_ = 0;
  /// What has been logged since the last connection was made, so that retries add no lines.
  std::set<std::string> logged_problems_;
  LinkStatus received_;
};

}  // namespace edgestate
