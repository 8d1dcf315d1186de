#include "gateway/http/settings.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <array>
#include <optional>
#include <tuple>
#include <utility>

#include "gateway/core/text.hpp"
#include "gateway/http/frame_ancestors.hpp"
#include "gateway/settings/spelling.hpp"
#include "gateway/settings/values.hpp"

namespace edgestate {
namespace {

/// The address's usual spelling, if it is a numeric one.
std::optional<std::string> numeric_address(const std::string& text) {
  for (const int family : {AF_INET, AF_INET6}) {
    in6_addr binary{};
    std::array<char, INET6_ADDRSTRLEN> spelled{};
    if (inet_pton(family, text.c_str(), &binary) == 1) {
      return inet_ntop(family, &binary, spelled.data(), spelled.size());
    }
  }
  return std::nullopt;
}

/// Sets the address and port from "ADDRESS:PORT", "ADDRESS" or "PORT".
void set_listen(HttpOptions& options, const Setting& listen) {
  const HttpOptions defaults;
  std::string host = lower_case(listen.text);
  std::optional<std::string> port;
  const std::size_t colon = host.rfind(':');
  if (host.find_first_not_of("0123456789") == std::string::npos) {
    port = std::exchange(host, defaults.address);
  } else if (colon != std::string::npos && !host.ends_with(']') && !numeric_address(host)) {
    port = host.substr(colon + 1);
    host.resize(colon);
  }

  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  } else if (host == "localhost") {
    host = defaults.address;
  } else if (host.empty() || host == "*") {
    host = "0.0.0.0";
  }
  const auto address = numeric_address(host);
  if (!address) {
    listen.fail(
        fmt::format("{} is not an IP address and port, such as 127.0.0.1:8470 for this "
                    "machine alone or 0.0.0.0:8470 for the network",
                    in_quotes(listen.text)));
  }
  options.address = *address;
  options.port = port ? to_port(*port, listen) : defaults.port;
}

void read_access(const Entry& table, const Overrides& overrides, HttpOptions& http) {
  if (const auto token = pick_secret(overrides.token, table, "token")) {
    http.token = to_token(*token);
  }
  if (const auto read_token = pick(overrides.read_token, table, "read_token", &Entry::text)) {
    http.read_token = to_token(*read_token);
    if (http.read_token == http.token) {
      read_token->fail("it is the same as the token, which may write; choose another");
    }
  }
  if (const auto anonymous = pick(overrides.anonymous, table, "anonymous", &Entry::text)) {
    http.anonymous_read = to_choice<bool>(*anonymous, {{"read", true}, {"none", false}});
  }
  if (const auto hosts = table.find("allowed_hosts")) {
    for (const Entry& host : hosts->elements()) {
      http.allowed_hosts.push_back(lower_case(host.string()));
      if (http.allowed_hosts.back().find_first_of("/*, ") != std::string::npos) {
        host.fail("each must be one host name alone, such as \"pi.example.org\"");
      }
    }
  }
}

}  // namespace

PartKeys http_keys() {
  return {{"http",
           {"listen", "token", "token_file", "read_token", "anonymous", "allowed_hosts",
            "frame_ancestors"}}};
}

HttpOptions read_http(const Entry& top, const Overrides& overrides) {
  const Entry table = top.table("http");
  HttpOptions http;
  read_access(table, overrides, http);
  http.frame_ancestors = read_frame_ancestors(table, overrides);
  if (const auto listen = pick(overrides.listen, table, "listen")) {
    set_listen(http, *listen);
    const bool has_access_rule =
        !http.token.empty() || !http.read_token.empty() || http.anonymous_read;
    if (!listens_on_loopback(http) && !has_access_rule) {
      listen->fail(fmt::format(
          "{} would let anyone on the network read and change devices; set a token "
          "(http.token or EDGESTATE_TOKEN), or add --anonymous read to let them look only",
          listen_text(http)));
    }
  }
  return http;
}

void compare_http(const HttpOptions& running, const HttpOptions& wanted, ChangedKeys& changed) {
  changed.compare("http.listen", std::tie(running.address, running.port),
                  std::tie(wanted.address, wanted.port));
  changed.compare("http.token", running.token, wanted.token);
  changed.compare("http.read_token", running.read_token, wanted.read_token);
  changed.compare("http.anonymous", running.anonymous_read, wanted.anonymous_read);
  changed.compare("http.allowed_hosts", running.allowed_hosts, wanted.allowed_hosts);
  changed.compare("http.frame_ancestors", running.frame_ancestors, wanted.frame_ancestors);
}

bool listens_on_loopback(const HttpOptions& options) {
  return options.address.starts_with("127.") || options.address == "::1";
}

std::string listen_text(const HttpOptions& options) {
  if (options.address.find(':') != std::string::npos) {
    return fmt::format("[{}]:{}", options.address, options.port);
  }
  return fmt::format("{}:{}", options.address, options.port);
}

}  // namespace edgestate
