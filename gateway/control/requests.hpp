#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/control/desired_value.hpp"

/// What clients send, checked. Every function here throws `Refusal`.
namespace edgestate::control {

inline constexpr Duration default_desired_ttl = std::chrono::hours{1};
inline constexpr std::size_t most_desired_values = 256;

inline constexpr Duration default_lease_ttl = std::chrono::seconds{30};
inline constexpr Duration longest_lease_ttl = std::chrono::hours{24};
inline constexpr Duration longest_wait = std::chrono::hours{24};
inline constexpr std::size_t most_devices_in_lease = 1024;

struct DesiredPatch {
  /// With only their paths and JSON filled in.
  DesiredValues values;
  /// The names that were given as null.
  std::vector<std::string> withdrawn;
  Duration ttl = default_desired_ttl;
};

struct LeaseRequest {
  /// Sorted, and each once.
  std::vector<std::string> devices;
  std::string owner;
  std::optional<Duration> ttl;
  Duration wait{};
};

DesiredPatch parse_desired_patch(std::string_view body, std::optional<std::string_view> ttl);
/// An empty body asks for nothing.
LeaseRequest parse_lease_request(std::string_view body);

void check_device_id(std::string_view id);

}  // namespace edgestate::control
