#include "gateway/notify/settings.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>

#include <fmt/core.h>

#include "gateway/alerts/alert.hpp"
#include "gateway/core/text.hpp"
#include "gateway/settings/secrets.hpp"
#include "gateway/settings/spelling.hpp"
#include "gateway/settings/values.hpp"

namespace edgestate {
namespace {

constexpr std::size_t most_targets = 32;
constexpr std::size_t most_page_url_bytes = 256;

/// Without the space that a pasted URL often has around it.
std::string url_text(const Entry& entry) {
  std::string url = entry.string();
  url.erase(url.find_last_not_of(" \t\r\n") + 1);
  url.erase(0, url.find_first_not_of(" \t\r\n"));
  return url;
}

client::Endpoint to_endpoint(const Entry& entry) {
  try {
    return client::Endpoint::parse(url_text(entry));
  } catch (const std::invalid_argument& error) {
    entry.fail(error.what());
  }
}

std::string to_page_url(const Entry& entry) {
  if (!to_endpoint(entry).authorization.empty()) {
    entry.fail("takes no user or password, since every notification shows it");
  }
  std::string url = url_text(entry);
  url.erase(std::min(url.find_first_of("?#"), url.size()));
  if (url.size() > most_page_url_bytes) {
    entry.fail(fmt::format("is longer than {} bytes", most_page_url_bytes));
  }
  return url.ends_with('/') ? url : url + '/';
}

/// Checks the path, or completes it, for the format.
void settle_path(const Entry& url, NotifyTarget& target) {
  std::string& path = target.endpoint.path;
  if (target.format != NotifyFormat::json) {
    path.erase(path.find_last_not_of('/') + 1);
  }
  if (target.format == NotifyFormat::ntfy && path.empty()) {
    url.fail("needs the topic, as in https://ntfy.sh/my-topic");
  }
  if (target.format == NotifyFormat::alertmanager && !path.ends_with("/alerts")) {
    path += "/api/v2/alerts";
  }
}

void read_credentials(const Entry& table, client::Endpoint& endpoint) {
  if (const auto token = find_secret(table, "token")) {
    if (!endpoint.authorization.empty()) {
      token->fail("cannot be used with a user and password in the URL");
    }
    endpoint.authorization = "Bearer " + to_token(*token);
  }
  if (const auto ca_file = table.find("ca_file")) {
    if (!endpoint.tls) {
      ca_file->fail("is only for an https URL");
    }
    if (read_text_file(ca_file->path(), most_file_bytes).find("CERTIFICATE-----") ==
        std::string::npos) {
      ca_file->fail("holds no PEM certificate");
    }
    endpoint.ca_file = ca_file->path().text;
  }
}

std::vector<std::string> to_rule_names(const Entry& list, const AlertOptions& alerts) {
  std::vector<std::string_view> known(built_in_rule::all.begin(), built_in_rule::all.end());
  for (const LimitRule& rule : alerts.rules) {
    known.emplace_back(rule.name);
  }
  std::vector<std::string> names;
  for (const Entry& element : list.elements()) {
    const auto exact = std::ranges::find(known, element.string());
    names.emplace_back(exact != known.end() ? *exact : known[to_index(element.text(), known)]);
  }
  return names;
}

NotifyTarget read_target(const Entry& table, const AlertOptions& alerts) {
  const auto url = table.find("url");
  if (!url) {
    table.fail(R"(needs a url, such as "https://ntfy.sh/my-topic")");
  }
  NotifyTarget target{.endpoint = to_endpoint(*url)};
  if (const auto format = table.find("format")) {
    target.format = static_cast<NotifyFormat>(to_index(format->text(), notify_format_names));
  } else if (lower_case(target.endpoint.host) == "ntfy.sh") {
    // A phone would show the JSON as it stands.
    target.format = NotifyFormat::ntfy;
  }
  settle_path(*url, target);
  read_credentials(table, target.endpoint);
  table.read("name", target.name);
  target.name = printable(target.name);
  table.read("match", target.match);
  if (const auto rules = table.find("rules")) {
    target.rules = to_rule_names(*rules, alerts);
  }
  for (const std::string_view key : {"match", "rules"}) {
    if (const auto list = table.find(key); list && list->elements().empty()) {
      list->fail("is empty; leave it out for all");
    }
  }
  return target;
}

}  // namespace

PartKeys notify_keys() {
  return {{"alerts", {"gather", "repeat", "page_url", "heartbeat_url"}},
          {"notify",
           {"url", "format", "name", "token", "token_file", "ca_file", "match", "rules"},
           /*repeats=*/true}};
}

NotifyOptions read_notify(const Entry& top, const AlertOptions& alerts) {
  NotifyOptions options;
  const Entry shared = top.table("alerts");
  if (const auto gather = shared.find("gather")) {
    options.gather = to_duration(gather->setting(), Duration{});
  }
  if (const auto repeat = shared.find("repeat")) {
    options.repeat = to_duration(repeat->setting(), Duration{});
  }
  if (const auto page_url = shared.find("page_url")) {
    options.page_url = to_page_url(*page_url);
  }
  if (const auto heartbeat_url = shared.find("heartbeat_url")) {
    options.heartbeat = to_endpoint(*heartbeat_url);
  }

  std::map<std::string, int> uses;
  for (const Entry& table : top.tables("notify")) {
    if (options.targets.size() == most_targets) {
      table.fail(fmt::format("there may be at most {} targets", most_targets));
    }
    NotifyTarget target = read_target(table, alerts);
    const client::Endpoint& to = target.endpoint;
    const std::string address =
        fmt::format("{} {}{}{}", name_of(target.format), to.authority, to.path, to.query);
    target.key = fmt::format("{}-{}", alerts::fingerprint(address), ++uses[address]);
    if (target.name.empty()) {
      target.name = fmt::format("{}-{}", name_of(target.format), options.targets.size() + 1);
    }
    if (std::ranges::count(options.targets, target.name, &NotifyTarget::name) > 0) {
      table.fail(fmt::format("another target is named {}", in_quotes(target.name)));
    }
    options.targets.push_back(std::move(target));
  }
  return options;
}

}  // namespace edgestate
