#include "gateway/cli/clients.hpp"

#include <memory>

namespace edgestate {
namespace {

/// Each subcommand has its own copy. If they shared one, an environment variable read for one would
/// overwrite a flag given to another.
struct ClientArguments {
  client::ClientOptions options;
  client::ListFilter filter;
  std::string id;
  std::optional<std::string> field;
  std::vector<std::string> assignments;
};

void add_ls(Command command) {
  const auto given = std::make_shared<ClientArguments>();
  command.add("TEXT", given->filter.text, "Only ids, names and areas that hold this text");
  command.add("--group", given->filter.group, "Only this group").shown_as("NAME");
  command
      .add("--status", given->filter.status,
           "Only online, silent, offline or missing; several with commas")
      .shown_as("STATUS");
  command.add("--area", given->filter.area, "Only this area").shown_as("NAME");
  command.flag("--problems", given->filter.problems, "Only devices that need a person");
  command.flag("--stale", given->filter.stale, "Only devices that have a stale reading");
  add_client_options(command, given->options);
  command.action([given] { return client::list_devices(given->options, given->filter); });
}

void add_get(Command command) {
  const auto given = std::make_shared<ClientArguments>();
  command.add("ID", given->id, "The device").required();
  command.add("FIELD", given->field, "Print this value alone, or fail if it is not fresh");
  add_client_options(command, given->options);
  command.action([given] { return client::get_device(given->options, given->id, given->field); });
}

void add_set(Command command) {
  const auto given = std::make_shared<ClientArguments>();
  command.add("ID", given->id, "The device, which is created if need be").required();
  command.add("READINGS", given->assignments, "A value is JSON or else text; null deletes")
      .shown_as("NAME=VALUE")
      .required();
  add_client_options(command, given->options);
  command.action(
      [given] { return client::set_readings(given->options, given->id, given->assignments); });
}

void add_rm(Command command) {
  const auto given = std::make_shared<ClientArguments>();
  command.add("ID", given->id, "The device").required();
  add_client_options(command, given->options);
  command.action([given] { return client::remove_device(given->options, given->id); });
}

void add_watch(Command command) {
  const auto given = std::make_shared<ClientArguments>();
  command.add("ID", given->id, "Only this device");
  command.add("--group", given->filter.group, "Only this group").shown_as("NAME");
  add_client_options(command, given->options);
  command.action(
      [given] { return client::watch_events(given->options, given->id, given->filter.group); });
}

void add_health(Command command) {
  const auto given = std::make_shared<ClientArguments>();
  add_gateway_options(command, given->options);
  command.action([given] { return client::check_health(given->options); });
}

void add_alerts(Command command) {
  const auto given = std::make_shared<ClientArguments>();
  const auto csv = std::make_shared<bool>();
  add_client_options(command, given->options);
  command.flag("--csv", *csv, "Print CSV");
  command.action([given, csv] { return client::list_alerts(given->options, *csv); });
}

}  // namespace

void add_gateway_options(Command& command, client::ClientOptions& options) {
  command.add("--url", options.url, "The gateway").shown_as("URL").variable("EDGESTATE_URL");
  command.add("--token", options.token, "Its token").shown_as("TOKEN").variable("EDGESTATE_TOKEN");
}

void add_client_options(Command& command, client::ClientOptions& options) {
  add_gateway_options(command, options);
  command.flag("--json", options.json, "Print JSON");
}

void add_clients(Command& program) {
  add_ls(program.subcommand("ls", "List the devices of a running gateway"));
  add_get(program.subcommand("get", "Show a device and its readings"));
  add_set(program.subcommand("set", "Record readings for a device"));
  add_rm(program.subcommand("rm", "Delete a device"));
  add_watch(program.subcommand("watch", "Print changes as they happen"));
  add_alerts(program.subcommand("alerts", "List the alerts that fire"));
  add_health(program.subcommand("health", "Fail unless the gateway is subscribed and saving"));
}

}  // namespace edgestate
