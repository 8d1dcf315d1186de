#include <csignal>
#include <memory>
#include <vector>

#include <fmt/core.h>

#include "gateway/cli/commands.hpp"
#include "gateway/cli/config_flags.hpp"
#include "gateway/notify/delivery.hpp"
#include "gateway/notify/formats.hpp"

namespace edgestate {
namespace {

client::HttpRequest test_request(NotifyFormat format, const std::string& page_url) {
  const WallTime now = SystemClock(/*trusted=*/false).state().to_wall(boot_now());
  const Alert alert{.id = alerts::fingerprint(format_time(now)),
                    .rule = "test",
                    .since = now,
                    .text = "This is a test: edgestate's alerts can reach you"};
  notify::Notification notification{.test = true};
  notification.add(std::make_shared<const Alert>(alert), notify::Notification::usual_most);
  return notify::format_notification(format, notification, page_url, now);
}

int test_targets(const NotifyOptions& options) {
  if (options.targets.empty()) {
    throw std::runtime_error("the configuration has no [[notify]]; add one, or give --config");
  }
  // A receiver that hangs up is a failure to report.
  std::signal(SIGPIPE, SIG_IGN);
  std::vector<std::future<notify::DeliveryResult>> attempts;
  attempts.reserve(options.targets.size());
  for (const NotifyTarget& target : options.targets) {
    attempts.push_back(notify::start_delivery(
        target.endpoint,
        [request = test_request(target.format, options.page_url)] { return request; }));
  }
  int exit_code = 0;
  for (std::size_t i = 0; i < attempts.size(); ++i) {
    const std::string error = attempts[i].get().error;
    if (error.empty()) {
      fmt::print("{}: sent\n", options.targets[i].name);
    } else {
      fmt::print(stderr, "{}: failed: {}\n", options.targets[i].name, error);
      exit_code = 1;
    }
  }
  return exit_code;
}

}  // namespace

void add_notify(Command& program) {
  struct Options {
    ConfigFlags config;
    bool test = false;
  };
  auto options = std::make_shared<Options>();
  Command command = program.subcommand("notify", "Send a test notification to each target");
  command.flag("--test", options->test, "Send it; exit with 1 if any target fails");
  options->config.add_file(command);
  command.action([options] {
    if (!options->test) {
      throw UsageError("notify needs --test, which sends a notification to each target");
    }
    return test_targets(options->config.load().notify);
  });
}

}  // namespace edgestate
