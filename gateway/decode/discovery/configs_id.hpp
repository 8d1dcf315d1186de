#pragma once

#include <string>
#include <string_view>

// The store keeps a device's configs with a placeholder and not with the device, so that they
// outlast it, and a snapshot writes them only when they change.

namespace edgestate::decode::discovery {

/// Follows the source's name in that placeholder's id. No topic holds a `#`, so no bridge has it.
inline constexpr std::string_view configs_mark = "//#";
inline constexpr std::string_view configs_note = "configs";

inline std::string configs_id(std::string_view device) {
  return std::string(device).replace(device.find('/'), 1, configs_mark);
}

}  // namespace edgestate::decode::discovery
