#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "gateway/alerts/alert.hpp"

namespace edgestate::notify {

/// What one request tells a target.
struct Notification {
  /// A device, a rule and a field.
  using Subject = std::tuple<std::string, std::string, std::string>;

  /// How many alerts a notification lists for people, and keeps on disk.
  static constexpr std::size_t usual_most = 500;

  /// Lists the alert, or only counts it once `most` are listed, with two exceptions. The first
  /// alert of each rule is always listed, so that a flood from one rule cannot hide another. And a
  /// newer alert on a listed subject replaces the listed one, so that no outdated state is sent.
  void add(SharedAlert alert, std::size_t most) {
    const bool first_of_its_rule = rules.insert(alert->rule).second;
    const Subject subject{alert->device, alert->rule, alert->field};
    if (first_of_its_rule || alerts.size() < most) {
      latest[subject] = alerts.size();
      alerts.push_back(std::move(alert));
      return;
    }
    if (const auto listed = latest.find(subject); listed != latest.end()) {
      std::swap(alert, alerts[listed->second]);
    }
    ++(alert->state == Alert::State::firing ? more_firing : more_ended);
  }

  /// Filled by `add`, in order of change, so one alert may be here as firing and then as resolved.
  std::vector<SharedAlert> alerts;
  /// The place in `alerts` of each subject's latest state.
  std::map<Subject, std::size_t> latest;
  std::set<std::string> rules;
  std::uint64_t more_firing = 0;
  std::uint64_t more_ended = 0;
  /// Set if it repeats alerts that still fire, and reports no change.
  bool reminder = false;
  /// Set for `edgestate notify --test`.
  bool test = false;
};

}  // namespace edgestate::notify
