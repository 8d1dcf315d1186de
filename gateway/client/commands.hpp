#pragma once

#include <optional>
#include <string>
#include <vector>

/// The subcommands that talk to a running gateway. Each returns the process's exit code.
namespace edgestate::client {

struct ClientOptions {
  std::string url = "http://127.0.0.1:8470";
  std::string token;
  bool json = false;
};

/// Empty text does not narrow the list.
struct ListFilter {
  std::string text;
  std::string group;
  /// One status, or several with commas.
  std::string status;
  std::string area;
  bool stale = false;
  bool problems = false;
};

int list_devices(const ClientOptions& options, const ListFilter& filter);

/// With a field, prints that value alone, and only if it is fresh.
int get_device(const ClientOptions& options, const std::string& id,
               const std::optional<std::string>& field);

/// Each assignment is "name=value".
int set_readings(const ClientOptions& options, const std::string& id,
                 const std::vector<std::string>& assignments);

int remove_device(const ClientOptions& options, const std::string& id);

/// Succeeds if the gateway is subscribed and its snapshots succeed.
int check_health(const ClientOptions& options);

int list_alerts(const ClientOptions& options, bool csv);

/// Prints events until the gateway is lost. An empty id or group does not narrow them.
int watch_events(const ClientOptions& options, const std::string& id, const std::string& group);

}  // namespace edgestate::client
