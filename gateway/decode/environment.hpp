#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/core/message.hpp"
#include "storage/clock/system_clock.hpp"
#include "storage/live/store.hpp"

namespace edgestate::decode {

/// All that decoders can change.
class Effects {
 public:
  virtual ~Effects() = default;

  virtual Receipt observe(const Observation& observation, BootTime at) = 0;
  virtual Outcome rename(std::string_view from, std::string_view to, BootTime at) = 0;
  virtual void publish(Publication publication) = 0;
  /// The broker holds a retained command for this device.
  virtual void notice_retained_command(std::string_view id) = 0;
};

/// All that decoders can reach. What they must remember of a device is in the store, where it
/// counts against the cap and goes when the device goes.
struct Environment {
  /// A device or placeholder, valid until the next update.
  std::optional<DeviceView> find(std::string_view id, BootTime now) const {
    return store.find(id, now, Scope::stored);
  }

  /// Empty if there is no such note.
  std::string note_of(std::string_view id, std::string_view key, BootTime now) const {
    const std::optional<DeviceView> device = find(id, now);
    return device ? device->note(key).value_or("") : "";
  }

  /// The ids of the devices and placeholders that start with the prefix.
  std::vector<std::string> ids_from(std::string_view prefix, BootTime now) const {
    std::vector<std::string> ids;
    store.scan(prefix, now, Scope::stored, [&](const DeviceView& device) {
      const bool fits = device.id().starts_with(prefix);
      if (fits) {
        ids.emplace_back(device.id());
      }
      return fits;
    });
    return ids;
  }

  const Store& store;
  const ClockState& clock;
  Effects& effects;
  /// While the date is suspect, a replayed message's payload time gives it a date but no age.
  bool awaiting_clock = false;
  /// How often the broker has been lost. Any message may have been missed each time.
  std::uint64_t outages = 0;
};

}  // namespace edgestate::decode
