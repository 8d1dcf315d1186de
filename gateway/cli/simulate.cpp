#include <spdlog/spdlog.h>

#include <csignal>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "gateway/cli/commands.hpp"
#include "gateway/cli/config_flags.hpp"
#include "gateway/cli/fleet.hpp"
#include "gateway/core/json_writer.hpp"
#include "gateway/core/loop.hpp"
#include "gateway/core/numbers.hpp"
#include "gateway/mqtt/link.hpp"
#include "gateway/settings/spelling.hpp"
#include "gateway/settings/values.hpp"
#include "storage/clock/system_clock.hpp"

namespace edgestate {
namespace {

struct SimulateFlags {
  ConfigFlags config;
  std::string devices = "40";
  std::optional<std::string> rate;
};

/// Publishes a fleet's messages at a steady rate, while there is a broker.
class Simulation {
 public:
  Simulation(const LinkOptions& options, std::size_t devices, double rate)
      : fleet_(devices), rate_(rate), link_(loop_, options, {}, {}) {}

  /// Until SIGINT or SIGTERM.
  void run() {
    for (const int signal : {SIGINT, SIGTERM}) {
      loop_.on_signal(signal, [this] { loop_.stop(); });
    }
    tick();
    loop_.run();
    link_.stop();
    spdlog::info("published {} messages in {:.2f} s", published_, in_seconds(elapsed_));
  }

 private:
  void tick() {
    const BootTime now = boot_now();
    const Duration step = now - std::exchange(last_tick_, now);
    if (link_.status().connected) {
      elapsed_ += step;
      owed_ += rate_ * in_seconds(step);
      publish_what_is_owed();
    }
    loop_.after(Duration{10}, [this] { tick(); });
  }

  void publish_what_is_owed() {
    while (owed_ >= 1) {
      if (!waiting_) {
        waiting_ = fleet_.next(elapsed_);
      }
      if (!link_.publish(*waiting_)) {
        forgive_backlog();
        return;
      }
      waiting_.reset();
      ++published_;
      --owed_;
    }
  }

  /// Catching up on more than a second would be a flood, not the rate that was asked for.
  void forgive_backlog() {
    if (owed_ <= rate_ + 1) {
      return;
    }
    owed_ = rate_;
    if (!std::exchange(warned_, true)) {
      spdlog::warn("cannot keep up {} messages a second; publishing as fast as possible", rate_);
    }
  }

  Fleet fleet_;
  double rate_;
  BootTime last_tick_ = boot_now();
  /// How long it has been connected to the broker.
  Duration elapsed_{};
  double owed_ = 1;
  std::uint64_t published_ = 0;
  /// The message that the link's full queue turned away.
  std::optional<Publication> waiting_;
  bool warned_ = false;
  Loop loop_;
  Link link_;
};

double to_rate(const std::string& text) {
  const double rate = parse_number<double>(text).value_or(0);
  const bool in_range = rate > 0 && rate <= 1e6;
  if (!in_range) {
    throw UsageError("--rate: " + in_quotes(text) + " is not a number above 0, up to 1000000");
  }
  return rate;
}

int simulate(const SimulateFlags& flags) {
  const int devices = to_integer({flags.devices, "--devices"}, 1, 10'000'000);
  const double rate = flags.rate ? to_rate(*flags.rate) : devices / 2.0;

  // Drop the gateway's client id, which would disconnect the gateway, and its status topic.
  LinkOptions options = flags.config.load().mqtt;
  options.client_id.clear();
  options.status_topic.clear();
  options.session_expiry = {};
  options.qos = 0;

  spdlog::info("simulating {} devices at {} messages a second; Ctrl-C stops", devices, rate);
  Simulation(options, static_cast<std::size_t>(devices), rate).run();
  return 0;
}

}  // namespace

void add_simulate(Command& program) {
  Command command = program.subcommand("simulate", "Publish the readings of a made-up fleet");
  auto flags = std::make_shared<SimulateFlags>();
  flags->config.add_broker(command);
  flags->config.add_file(command);
  command.add("--devices", flags->devices, "How many devices").shown_as("N");
  command.add("--rate", flags->rate, "Messages a second, from all together (N / 2)").shown_as("R");
  command.action([flags] { return simulate(*flags); });
}

}  // namespace edgestate
