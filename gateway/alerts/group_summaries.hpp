#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "gateway/alerts/problem_count.hpp"
#include "gateway/alerts/publishing.hpp"
#include "storage/live/store.hpp"

namespace edgestate {

/// Keeps a retained summary of each group's health at `<prefix>/groups/<name>`.
class GroupSummaries : private ChangeListener {
 public:
  struct Options {
    std::string prefix;
    /// Also announce each summary, and the gateway's status, as a sensor.
    bool home_assistant = false;
  };

  /// It publishes nothing until the store is told that the broker is connected.
  GroupSummaries(Store& store, Options options, Publisher& publisher);
  ~GroupSummaries() override;
  GroupSummaries(const GroupSummaries&) = delete;
  GroupSummaries& operator=(const GroupSummaries&) = delete;

  /// Does a slice of due work, and returns whether more is due.
  bool step(BootTime now);

  /// Takes note of a retained topic, so that a summary left by an earlier run can be cleared.
  void notice_retained(std::string_view topic);

 private:
  void on_problem(const DeviceView& device) override;
  void on_remove(const DeviceView& device, Removal cause) override;
  void on_bridge(std::string_view bridge, bool online, BootTime now) override;
  void on_broker(bool connected, BootTime now) override;
  void on_reassessed(BootTime now) override;

  bool publish_changes();
  bool publish_problem_count();
  bool publish_summary(const std::string& level, const std::string& payload);
  bool clear_summary(const std::string& level);

  Store& store_;
  Options options_;
  Publisher& publisher_;
  std::string topic_stem_;

  /// The summary that the broker retains for each group, by topic level. Empty if it is unknown.
  std::map<std::string, std::string, std::less<>> published_;
  std::optional<alerts::ProblemCount> count_;
  bool connected_ = false;
  BootTime next_look_;
  bool counting_ = false;
  bool changed_ = true;
  std::optional<std::uint64_t> published_problems_;
  bool gateway_announced_ = false;
};

}  // namespace edgestate
