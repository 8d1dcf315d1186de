#include <fmt/format.h>
#include <fmt/ranges.h>

#include <memory>
#include <string>
#include <vector>

#include "gateway/cli/commands.hpp"
#include "gateway/cli/config_flags.hpp"
#include "gateway/core/text.hpp"
#include "gateway/decode/sources.hpp"
#include "gateway/http/settings.hpp"
#include "gateway/units/units.hpp"

namespace edgestate {
namespace {

void print_setting(std::string_view label, std::string_view text) {
  fmt::print("{:<10}{}\n", label, printable(text, 4096));
}

std::string describe_access(const HttpOptions& http) {
  const bool has_token = !http.token.empty();
  if (!has_token && http.read_token.empty() && !http.anonymous_read) {
    return "open to this machine";
  }
  return fmt::format("{}, {}", http.anonymous_read ? "anyone may read" : "reading needs a token",
                     has_token ? "writing needs the token" : "no token to write with");
}

/// What the group itself sets; the rest is inherited.
std::string describe_group(const GroupRule& group) {
  std::vector<std::string> parts{group.name};
  if (const auto ttl = group.options.ttl) {
    parts.push_back("ttl " + format_ttl(*ttl));
  }
  if (const auto keep = group.options.keep_stale) {
    parts.push_back("keep_stale " + (*keep == forever ? "forever" : format_duration(*keep)));
  }
  if (const auto cap = group.options.max_memory) {
    parts.push_back("at most " + format_size(*cap));
  }
  if (!group.expect.empty()) {
    parts.push_back(fmt::format("{} expected", group.expect.size()));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string describe_rule(const LimitRule& rule) {
  std::string text =
      fmt::format("{}: {} of {}", rule.name, rule.field, fmt::join(rule.match, " or "));
  for (const auto& [side, bound] : {std::pair{"above", rule.above}, {"below", rule.below}}) {
    if (bound) {
      text += fmt::format(", {} {} until {}", side, bound->limit, bound->clear);
    }
  }
  if (rule.equals) {
    text += std::visit([](const auto& value) { return fmt::format(", equals {}", value); },
                       *rule.equals);
  }
  return text + ", for " + format_duration(rule.hold);
}

std::string describe_mirror(const MirrorOptions& mirror) {
  std::vector<std::string> addresses;
  addresses.reserve(mirror.addresses.size());
  for (const ServerAddress& address : mirror.addresses) {
    addresses.push_back(address.text());
  }
  std::string_view kind = mirror.mode == MirrorMode::cluster ? "cluster" : "server";
  if (mirror.mode == MirrorMode::sentinel) {
    kind = "master named by";
  }
  return fmt::format("{}* on the {} {}", mirror.key_prefix(), kind, fmt::join(addresses, ", "));
}

int check_config(const ConfigFlags& flags) {
  flags.apply_log_level();
  const Config config = flags.load();
  const std::vector<std::string> filters = subscription_filters(config.sources);
  const std::string file = flags.file();
  fmt::print("{}: ok\n", file.empty() ? "no configuration file" : printable(file));
  print_setting("broker", fmt::format("{}, MQTT {}, QoS {}", config.mqtt.url,
                                      config.mqtt.version_5 ? "5" : "3.1.1", config.mqtt.qos));
  print_setting("topics", filters.empty() ? "none" : fmt::format("{}", fmt::join(filters, "  ")));
  print_setting("http", listen_text(config.http) + ", " + describe_access(config.http));
  print_setting("store", "at most " + format_size(config.store.max_memory));
  print_setting("snapshot", fmt::format("{}, every {}", config.snapshot.path.string(),
                                        format_duration(config.snapshot.interval)));
  if (config.mirror) {
    print_setting("mirror", describe_mirror(*config.mirror));
  }
  for (const LimitRule& rule : config.alerts.rules) {
    print_setting("rule", describe_rule(rule));
  }
  for (const NotifyTarget& target : config.notify.targets) {
    print_setting("notify", fmt::format("{}, as {}", target.name, name_of(target.format)));
  }
  for (const GroupRule& group : config.store.groups) {
    print_setting("group", describe_group(group));
  }
  return 0;
}

}  // namespace

void add_check(Command& program) {
  Command command = program.subcommand("check", "Check the configuration, and sum it up");
  auto flags = std::make_shared<ConfigFlags>();
  flags->add_all(command);
  command.action([flags] { return check_config(*flags); });
}

}  // namespace edgestate
