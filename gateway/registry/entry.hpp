#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gateway/control/deadline.hpp"
#include "storage/live/settings.hpp"

namespace edgestate::registry {

/// What the user says about one device.
struct Entry {
  DeviceOverride wanted;
  /// For a mute that ends: `wanted.muted_until` in a form that outlasts a reboot.
  std::optional<control::Deadline> mute_deadline;

  bool empty() const { return wanted == DeviceOverride{}; }
  /// `forever` mutes with no end, and zero ends the mute.
  void mute(Duration length, const ClockState& clock, BootTime now);
};

/// Merges a request's body into the entry. Throws a `control::Refusal` that names the bad key.
Entry patched(Entry entry, std::string_view body, const ClockState& clock, BootTime now);

/// As the snapshot file holds it.
std::string encode(const Entry& entry);
/// Leaves out a mute that has run out. Throws `std::exception` for text that is no entry.
Entry decode(std::string_view json, const ClockState& clock, BootTime now);

/// As the API shows it: the keys that are set, and `muted_until`.
void append_entry(std::string& out, const Entry& entry, const ClockState& clock);

}  // namespace edgestate::registry
