#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace edgestate {

/// What can be wrong with a link that is up.
struct LinkFaults {
  std::vector<std::string> refused_filters;
  std::vector<std::string> refused_topics;
  /// By topic, the cause and the fix.
  std::map<std::string, std::string> unpublished;
  /// The heartbeat's topic, if the heartbeat does not come back and the broker cannot say why.
  std::string unheard_topic;
  bool second_gateway = false;
  /// What the broker dropped at the time of the last replay.
  std::uint64_t dropped_in_replay = 0;
  /// The advice on the last lost connection, while one after another ends early.
  std::string repeated_loss;
};

/// One line for each fault, with its cause and its fix.
std::vector<std::string> warnings_of(const LinkFaults& faults);

}  // namespace edgestate
