#pragma once

#include <set>
#include <span>
#include <string>

#include "gateway/control/desired_value.hpp"
#include "storage/live/device_view.hpp"

/// When a device counts as having a desired value. Only a fresh reading from a live message does:
/// a retained or restored one may be from before the device last changed.
namespace edgestate::control {

/// The names of the values that these changes to the device report.
std::set<std::string> names_reported(const DesiredValues& values, const DeviceView& device,
                                     std::span<const FieldChange> changes);

/// Takes out of `asked` what an online device has already, unless it has been asked for something
/// else meanwhile. A nested object goes or stays whole, as a device may need all of it.
void drop_satisfied(DesiredValues& asked, const DesiredValues& held, const DeviceView& device);

}  // namespace edgestate::control
