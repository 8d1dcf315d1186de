#include "gateway/app/run_gateway.hpp"

#include <csignal>

#include "gateway/app/gateway.hpp"

namespace edgestate {

int run_gateway(const Config& config, const std::function<Config()>& reload) {
  // A closed log pipe or a limit on file size must fail the write, not end the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return Gateway(config, reload).run();
}

}  // namespace edgestate
