#pragma once

#include <string>
#include <vector>

#include "gateway/client/commands.hpp"
#include "storage/live/time.hpp"

namespace edgestate::client {

struct LeaseOptions {
  std::vector<std::string> devices;
  /// Empty for the command's name, the process id and the host.
  std::string owner;
  Duration ttl{};
  Duration wait{};
};

/// Runs the command while it holds a lease, and returns the command's exit code or an `Exit`.
int run_under_lease(const ClientOptions& options, const LeaseOptions& lease,
                    const std::vector<std::string>& command);

int list_leases(const ClientOptions& options);

/// Ends the whole lease that holds the device.
int break_lease(const ClientOptions& options, const std::string& device);

}  // namespace edgestate::client
