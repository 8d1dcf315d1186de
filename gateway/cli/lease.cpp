#include "gateway/client/lease.hpp"

#include <fmt/format.h>

#include <memory>

#include "gateway/cli/clients.hpp"
#include "gateway/cli/commands.hpp"
#include "gateway/core/text.hpp"
#include "gateway/units/units.hpp"

namespace edgestate {
namespace {

struct LeaseArguments {
  client::ClientOptions options;
  client::LeaseOptions lease;
  std::string ttl = "15s";
  std::string wait = "10s";
  std::vector<std::string> command;
};

Duration duration_given(std::string_view flag, const std::string& text) {
  const std::optional<Duration> length = parse_duration(text);
  if (!length) {
    throw UsageError(fmt::format("{}: \"{}\" is not {}", flag, printable(text), a_duration));
  }
  return *length;
}

int run_lease(LeaseArguments& given) {
  if (given.command.empty()) {
    throw UsageError("give the command after --, as in: edgestate lease barn/valve -- ./water.sh");
  }
  given.lease.ttl = duration_given("--ttl", given.ttl);
  given.lease.wait = duration_given("--wait", given.wait);
  if (given.lease.ttl < std::chrono::seconds{1}) {
    throw UsageError("--ttl must be at least 1s");
  }
  return client::run_under_lease(given.options, given.lease, given.command);
}

struct LeasesArguments {
  client::ClientOptions options;
  std::optional<std::string> device_to_free;
};

void add_leases(Command command) {
  const auto given = std::make_shared<LeasesArguments>();
  command.add("--break", given->device_to_free, "End the whole lease that holds this device")
      .shown_as("ID");
  add_client_options(command, given->options);
  command.action([given] {
    return given->device_to_free ? client::break_lease(given->options, *given->device_to_free)
                                 : client::list_leases(given->options);
  });
}

}  // namespace

void add_lease(Command& program) {
  Command command = program.subcommand("lease", "Run a command with devices to itself");
  const auto given = std::make_shared<LeaseArguments>();
  command.add("ID", given->lease.devices, "The devices: all of them or none").required();
  command.add("--ttl", given->ttl, "How long the lease lasts unless renewed").shown_as("DURATION");
  command.add("--wait", given->wait, "How long to wait for the devices").shown_as("DURATION");
  command.add("--owner", given->lease.owner, "The label that others see").shown_as("TEXT");
  add_gateway_options(command, given->options);
  command.rest(given->command);
  command.footer(
      "The command follows --, and gets EDGESTATE_LEASE and EDGESTATE_FENCE. If the lease cannot\n"
      "be renewed, it is stopped with all that it started, and the exit code is 6.");
  command.action([given] { return run_lease(*given); });

  add_leases(program.subcommand("leases", "List the leases, or break one"));
}

}  // namespace edgestate
