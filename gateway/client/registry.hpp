#pragma once

#include <string>
#include <vector>

#include "gateway/client/commands.hpp"

/// The subcommands for what the user says about devices. Each returns the process's exit code.
namespace edgestate::client {

struct RegistryRequest {
  ClientOptions options;
  bool csv = false;
  /// Empty for all entries.
  std::string id;
  /// Each is "key=value", where an empty value clears the key.
  std::vector<std::string> changes;
};

/// Makes the changes, if there are any, and prints the entries.
int edit_registry(const RegistryRequest& request);

/// The same, but only for an id that has a device or an entry, so that a mistyped one is noticed.
int edit_known_device(const RegistryRequest& request);

}  // namespace edgestate::client
