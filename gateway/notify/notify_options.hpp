#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/client/http_client.hpp"
#include "storage/live/time.hpp"

namespace edgestate {

enum class NotifyFormat : std::uint8_t { json, ntfy, alertmanager };

inline constexpr std::array<std::string_view, 3> notify_format_names{"json", "ntfy",
                                                                     "alertmanager"};

inline std::string_view name_of(NotifyFormat format) {
  return notify_format_names.at(static_cast<std::size_t>(format));
}

/// A `[[notify]]`.
struct NotifyTarget {
  /// What logs and replies call it. Any part of the URL may be a secret, so none is in here.
  std::string name;
  /// Finds the target's outbox again after a reload or a restart. Made from its format and URL.
  std::string key;
  client::Endpoint endpoint;
  NotifyFormat format = NotifyFormat::json;
  /// Globs of device ids, and names of rules. Empty for all.
  std::vector<std::string> match;
  std::vector<std::string> rules;

  friend bool operator==(const NotifyTarget&, const NotifyTarget&) = default;
};

struct NotifyOptions {
  Duration gather = std::chrono::seconds{10};
  /// Zero for no reminders.
  Duration repeat = std::chrono::hours{24};
  /// Empty, or ends with "/".
  std::string page_url;
  std::optional<client::Endpoint> heartbeat;
  std::vector<NotifyTarget> targets;
};

}  // namespace edgestate
