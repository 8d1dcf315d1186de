#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "gateway/alerts/alert.hpp"

namespace edgestate::notify {

/// What one request tells a target.
struct Notification {
  /// How many alerts a notification lists for people, and keeps on disk.
  static constexpr std::size_t usual_most = 500;

  /// Lists the alert, or only counts it once `most` are listed. The first alert of each rule is
  /// always listed, so that a mass death cannot hide a warm freezer.
  void add(const SharedAlert& alert, std::size_t most) {
    const bool first_of_its_rule = rules.insert(alert->rule).second;
    if (first_of_its_rule || alerts.size() < most) {
      alerts.push_back(alert);
    } else if (alert->state == Alert::State::firing) {
      ++more_firing;
    } else {
      ++more_ended;
    }
  }

  /// In the order in which they changed, so one alert may be here as firing and then as resolved.
  std::vector<SharedAlert> alerts;
  std::set<std::string> rules;
  std::uint64_t more_firing = 0;
  std::uint64_t more_ended = 0;
  /// These alerts have not changed; they still fire.
  bool reminder = false;
  /// It only shows that the target can be reached.
  bool test = false;
};

}  // namespace edgestate::notify
