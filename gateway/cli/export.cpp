#include "gateway/export/export.hpp"

#include <memory>
#include <string>

#include "gateway/cli/commands.hpp"
#include "gateway/cli/config_flags.hpp"

namespace edgestate {

void add_export(Command& program) {
  struct Options {
    ConfigFlags config;
    std::optional<std::string> db;
    std::string format = "json";
  };
  auto options = std::make_shared<Options>();
  Command command = program.subcommand("export", "Print a snapshot file as JSON or CSV");
  command.add("--db", options->db, "The snapshot file; by default, the configured one")
      .shown_as("FILE");
  command.add("--format", options->format, "json (the default) or csv").one_of({"json", "csv"});
  options->config.add_file(command);
  command.action([options] {
    export_snapshot(options->db ? *options->db : options->config.load().snapshot.path.string(),
                    options->format == "csv" ? ExportFormat::csv : ExportFormat::json, stdout);
    return 0;
  });
}

}  // namespace edgestate
