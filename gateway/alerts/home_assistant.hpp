#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "gateway/core/message.hpp"

/// Retained messages from which Home Assistant's MQTT discovery makes sensors. `prefix` is the
/// gateway's own, and `level` is a group's level in the topic of its summary.
namespace edgestate::home_assistant {

/// A connectivity sensor that follows `<prefix>/status`.
Publication gateway_sensor(std::string_view prefix);

/// A sensor that follows `problem_count`, the number of devices that need a person.
Publication problems_sensor(std::string_view prefix);
Publication problem_count(std::string_view prefix, std::uint64_t problems);

/// A problem sensor that follows the group's summary. An empty payload on its topic removes it.
Publication group_sensor(std::string_view prefix, std::string_view level);

}  // namespace edgestate::home_assistant
