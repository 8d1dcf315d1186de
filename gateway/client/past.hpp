#pragma once

#include <string>

#include "gateway/client/commands.hpp"

/// The subcommands about the past. Each returns the process's exit code.
namespace edgestate::client {

/// The gateway checks the texts. An empty one is left out of the request.
struct PastQuery {
  std::string device;
  std::string field;
  std::string since;
  std::string until;
  std::string group;
  std::string kind;
  /// Without one, every page is fetched.
  std::string limit;
  bool csv = false;
};

int print_outages(const ClientOptions& options, const PastQuery& query);
int print_uptimes(const ClientOptions& options, const PastQuery& query);
int print_history(const ClientOptions& options, const PastQuery& query);

}  // namespace edgestate::client
