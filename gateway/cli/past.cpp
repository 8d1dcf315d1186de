#include "gateway/client/past.hpp"

#include <memory>

#include "gateway/cli/clients.hpp"
#include "gateway/cli/commands.hpp"

namespace edgestate {
namespace {

struct PastArguments {
  client::ClientOptions options;
  client::PastQuery query;
};

void add_past_options(Command& command, PastArguments& given, const std::string& default_since) {
  command
      .add("--since", given.query.since,
           "A duration ago, such as 7d, or a date or time (default: " + default_since + ")")
      .shown_as("TIME");
  command.add("--until", given.query.until, "The same (default: now)").shown_as("TIME");
  add_client_options(command, given.options);
  command.flag("--csv", given.query.csv, "Print CSV");
}

void add_list_filters(Command& command, client::PastQuery& query) {
  command.add("ID", query.device, "Only this device");
  command.add("--group", query.group, "Only this group").shown_as("NAME");
  command.add("--limit", query.limit, "Only the first so many, up to 1000").shown_as("N");
}

void add_outages(Command command) {
  const auto given = std::make_shared<PastArguments>();
  add_list_filters(command, given->query);
  command
      .add("--kind", given->query.kind,
           "Only device, bridge, broker or gateway; several with commas")
      .shown_as("KIND");
  add_past_options(command, *given, "all that is kept");
  command.action([given] { return client::print_outages(given->options, given->query); });
}

void add_uptime(Command command) {
  const auto given = std::make_shared<PastArguments>();
  add_list_filters(command, given->query);
  add_past_options(command, *given, "7d");
  command.action([given] { return client::print_uptimes(given->options, given->query); });
}

void add_history(Command command) {
  const auto given = std::make_shared<PastArguments>();
  given->query.since = "24h";
  command.add("ID", given->query.device, "The device").required();
  command.add("FIELD", given->query.field, "A numeric reading").required();
  add_past_options(command, *given, "24h");
  command.action([given] { return client::print_history(given->options, given->query); });
}

}  // namespace

void add_past(Command& program) {
  add_outages(program.subcommand("outages", "List outages, newest first"));
  add_uptime(program.subcommand("uptime", "List devices by their uptime, worst first"));
  add_history(program.subcommand("history", "Show a reading for each quarter of an hour"));
}

}  // namespace edgestate
