#include <cstdio>

#include "gateway/client/api.hpp"
#include "gateway/client/commands.hpp"

namespace edgestate::client {

int check_health(const ClientOptions& options) {
  return run_command([&] {
    call(HttpClient(options.url, options.token), {.path = "/healthz"});
    std::puts("ok");
  });
}

}  // namespace edgestate::client
