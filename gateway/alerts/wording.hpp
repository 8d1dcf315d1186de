#pragma once

#include <string_view>

#include "gateway/alerts/alert.hpp"
#include "gateway/alerts/alert_options.hpp"
#include "storage/live/device_view.hpp"

/// Each of these completes an alert that has all but its text and value. The text is one line that
/// can be acted on from a lock screen, with times in the machine's zone.
namespace edgestate::alerts {

void describe_presence(Alert& alert, const DeviceView& device, const ClockState& clock);
void describe_limit(Alert& alert, const DeviceView& device, const LimitRule& rule,
                    const Value& value);
void describe_bridge(Alert& alert);
/// `cause` says what is wrong with the part of the gateway that `alert.field` names.
void describe_gateway(Alert& alert, std::string_view cause);

}  // namespace edgestate::alerts
