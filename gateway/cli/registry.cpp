#include "gateway/client/registry.hpp"

#include <memory>

#include "gateway/cli/clients.hpp"
#include "gateway/cli/commands.hpp"

namespace edgestate {
namespace {

struct RegistryArguments : client::RegistryRequest {
  /// What the command's own argument or option gives.
  std::string value;
  std::optional<std::string> area;
  bool undo = false;
};

void add_registry_options(Command& command, RegistryArguments& given) {
  add_client_options(command, given.options);
  command.flag("--csv", given.csv, "Print CSV");
}

std::shared_ptr<RegistryArguments> add_device_arguments(Command& command) {
  auto given = std::make_shared<RegistryArguments>();
  command.add("ID", given->id, "The device").required();
  add_registry_options(command, *given);
  return given;
}

int change_device(RegistryArguments& given, std::string change) {
  given.changes.push_back(std::move(change));
  return client::edit_known_device(given);
}

void add_mute(Command command) {
  const auto given = add_device_arguments(command);
  given->value = "forever";
  command.add("DURATION", given->value, "How long, such as 2h or 7d");
  command.action([given] { return change_device(*given, "mute=" + given->value); });
}

void add_unmute(Command command) {
  const auto given = add_device_arguments(command);
  command.action([given] { return change_device(*given, "mute="); });
}

void add_retire(Command command) {
  const auto given = add_device_arguments(command);
  command.flag("--undo", given->undo, "Let retained messages and inventories list it again");
  command.action(
      [given] { return change_device(*given, given->undo ? "retired=" : "retired=true"); });
}

void add_rename(Command command) {
  const auto given = add_device_arguments(command);
  command.add("NAME", given->value, "The name to show; \"\" goes back to its own").required();
  command.add("--area", given->area, "Also say where it is").shown_as("AREA");
  command.action([given] {
    if (given->area) {
      given->changes.push_back("area=" + *given->area);
    }
    return change_device(*given, "name=" + given->value);
  });
}

void add_entries(Command command) {
  const auto given = std::make_shared<RegistryArguments>();
  command.add("ID", given->id, "Only this device, which need not exist yet");
  command
      .add("CHANGES", given->changes,
           "Set name, area, ttl, mute, watch or retired; an empty value clears the key")
      .shown_as("KEY=VALUE");
  add_registry_options(command, *given);
  command.action([given] { return client::edit_registry(*given); });
}

}  // namespace

void add_registry(Command& program) {
  add_rename(program.subcommand("rename", "Give a device a name; its id stays"));
  add_mute(program.subcommand("mute", "Keep a device from counting as a problem"));
  add_unmute(program.subcommand("unmute", "End a device's mute"));
  add_retire(program.subcommand("retire", "Remove a device until it reports again"));
  add_entries(program.subcommand("registry", "List or change what you have said about devices"));
}

}  // namespace edgestate
