#include "gateway/config/addresses.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <array>
#include <boost/url/parse.hpp>
#include <boost/url/url_view.hpp>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "gateway/config/spelling.hpp"
#include "gateway/config/values.hpp"

namespace edgestate {
namespace {

struct Scheme {
  std::string_view name;
  std::uint16_t port;
};

Scheme to_scheme(const Setting& name) {
  constexpr Scheme plain{"mqtt", 1883};
  constexpr Scheme secure{"mqtts", 8883};
  return to_choice<Scheme>(name, {{"mqtt", plain},
                                  {"mqtts", secure},
                                  {"ws", {"ws", 80}},
                                  {"wss", {"wss", 443}},
                                  {"tcp", plain},
                                  {"ssl", secure}});
}

std::uint16_t to_port(std::string_view digits, const Setting& whole) {
  const Setting port{std::string(digits), whole.origin + ": the port"};
  return static_cast<std::uint16_t>(to_integer(port, 1, 65535));
}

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

}  // namespace

void set_broker(LinkOptions& options, const Setting& url) {
  const bool has_scheme = url.text.find("://") != std::string::npos;
  const std::string text = has_scheme ? url.text : "mqtt://" + url.text;
  const auto parsed = boost::urls::parse_uri(text);
  // An unescaped "/", "?" or "#" in a password makes the rest of it look like a path.
  const bool has_login = text.find('@') != std::string::npos;
  if (has_login && (!parsed || !parsed->has_userinfo())) {
    url.fail(
        "this is not a URL such as mqtt://user:password@host:1883; percent-encode the login, "
        "or give it as username and password");
  }
  if (!parsed || parsed->encoded_host().empty() || parsed->has_fragment()) {
    url.fail(fmt::format("{} is not a URL such as mqtt://host:1883",
                         has_login ? "this" : in_quotes(url.text)));
  }

  const Scheme scheme = to_scheme({std::string(parsed->scheme()), url.origin + ": the scheme"});
  const std::uint16_t port = parsed->has_port() ? to_port(parsed->port(), url) : scheme.port;
  std::string resource(parsed->encoded_resource());
  if (!scheme.name.starts_with("ws")) {
    if (resource.size() > 1) {
      url.fail("only ws:// and wss:// URLs have a path; topics belong in a [[source]]");
    }
    resource.clear();
  }
  options.url =
      fmt::format("{}://{}:{}{}", scheme.name, lower_case(parsed->encoded_host()), port, resource);
  if (parsed->has_userinfo()) {
    options.username = parsed->user();
    options.password = parsed->password();
  }
}

void add_mirror_server(MirrorOptions& options, const Setting& url) {
  const bool has_scheme = url.text.find("://") != std::string::npos;
  const std::string text = has_scheme ? url.text : "redis://" + url.text;
  const auto parsed = boost::urls::parse_uri(text);
  // The text is never repeated, as a password in it may be what makes it a bad URL.
  if (!parsed || parsed->encoded_host().empty() || parsed->has_query() || parsed->has_fragment() ||
      parsed->has_userinfo() != (text.find('@') != std::string::npos)) {
    url.fail(
        "this is not a URL such as redis://host:6379; percent-encode a login, or give it as "
        "username and password");
  }
  const std::string scheme = lower_case(parsed->scheme());
  if (scheme == "rediss" || scheme == "valkeys") {
    url.fail("the mirror has no TLS; use redis:// through a tunnel, such as stunnel or WireGuard");
  }
  if (scheme != "redis" && scheme != "valkey") {
    url.fail("must start with redis:// or valkey://");
  }

  ServerAddress address{lower_case(parsed->host()), 6379};
  if (address.host.starts_with('[')) {
    address.host = address.host.substr(1, address.host.size() - 2);
  }
  if (parsed->has_port()) {
    address.port = to_port(parsed->port(), url);
  } else if (options.mode == MirrorMode::sentinel) {
    address.port = 26379;
  }
  options.addresses.push_back(std::move(address));

  if (const std::string path = parsed->path(); path.size() > 1) {
    options.database = to_integer({path.substr(1), url.origin + ": the database"}, 0, 65535);
  }
  if (parsed->has_userinfo()) {
    if (!parsed->has_password()) {
      url.fail("write the login as user:password@, or as :password@ for the default user");
    }
    options.login = {parsed->user(), parsed->password()};
  }
}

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
