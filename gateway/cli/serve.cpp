#include <memory>

#include "gateway/app/run_gateway.hpp"
#include "gateway/cli/commands.hpp"
#include "gateway/cli/config_flags.hpp"

namespace edgestate {

void add_serve(Command& program) {
  auto flags = std::make_shared<ConfigFlags>();
  flags->add_all(program);
  program.footer(
      "Each option has a variable, such as EDGESTATE_MAX_MEMORY. Options beat variables, which\n"
      "beat the file. Secrets go in the file, or in EDGESTATE_TOKEN, EDGESTATE_READ_TOKEN,\n"
      "EDGESTATE_MQTT_USERNAME and EDGESTATE_MQTT_PASSWORD.");
  program.action([flags] {
    flags->apply_log_level();
    return run_gateway(flags->load(), [flags] { return flags->load(); });
  });
}

}  // namespace edgestate
