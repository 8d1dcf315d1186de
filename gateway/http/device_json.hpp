#pragma once

#include <string>

#include "gateway/core/json_writer.hpp"
#include "storage/clock/system_clock.hpp"
#include "storage/live/device_view.hpp"

namespace edgestate::http {

/// Appends the device as the API shows it.
void append_device(std::string& out, const DeviceView& device, const ClockState& clock);

/// Writes the members `status` and `reason`.
void write_presence(JsonWriter& json, Presence presence);

/// An ETag of the device's values, their freshness, its status and its desired values. It does not
/// change as readings age.
std::string etag_of(const DeviceView& device);

/// The bridge that it sits behind, or the Sparkplug node that it went offline with. May be empty.
std::string_view bridge_of(const DeviceView& device);

}  // namespace edgestate::http
