#include "gateway/http/access.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <openssl/evp.h>

#include <algorithm>

#include "gateway/core/text.hpp"
#include "gateway/http/settings.hpp"

namespace edgestate::http {
namespace {

enum class HostKind : std::uint8_t { loopback, other_address, name };

HostKind kind_of_host(const std::string& host) {
  in_addr v4{};
  in6_addr v6{};
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1) {
    return host.starts_with("127.") ? HostKind::loopback : HostKind::other_address;
  }
  if (inet_pton(AF_INET6, host.c_str(), &v6) == 1) {
    return IN6_IS_ADDR_LOOPBACK(&v6) ? HostKind::loopback : HostKind::other_address;
  }
  return host == "localhost" ? HostKind::loopback : HostKind::name;
}

bool has_tokens(const HttpOptions& options) {
  return !options.token.empty() || !options.read_token.empty();
}

/// "pi" of "Pi:8470", and "::1" of "[::1]:8470".
std::string host_of(std::string_view authority) {
  if (authority.starts_with('[')) {
    return lower_case(authority.substr(1, authority.find(']') - 1));
  }
  return lower_case(authority.substr(0, authority.find(':')));
}

/// An entry without a port stands for every port.
bool is_listed(const HttpOptions& options, std::string_view authority) {
  return std::ranges::any_of(options.allowed_hosts, [&](const std::string& entry) {
    const std::string allowed = lower_case(entry);
    return allowed == lower_case(authority) || allowed == host_of(authority) ||
           allowed == "[" + host_of(authority) + "]";
  });
}

/// Whether the `Host` header names this gateway. It guards against DNS rebinding, where a web page
/// points its own name at this machine.
bool is_own_host(const HttpOptions& options, std::string_view authority) {
  const HostKind kind = kind_of_host(host_of(authority));
  if (kind == HostKind::loopback || is_listed(options, authority)) {
    return true;
  }
  // On a network the machine's names are unknown, so any passes unless `allowed_hosts` is set.
  return !listens_on_loopback(options) &&
         (kind == HostKind::other_address || options.allowed_hosts.empty());
}

/// A proxy may rewrite `Host`, so a listed origin need not equal it.
bool is_own_origin(const HttpOptions& options, std::string_view origin, std::string_view host) {
  const std::size_t scheme_end = origin.find("://");
  if (scheme_end == std::string_view::npos) {
    return false;
  }
  const std::string_view authority = origin.substr(scheme_end + 3);
  return lower_case(authority) == lower_case(host) || is_listed(options, authority);
}

Response foreign(std::string_view header, std::string_view value) {
  return problem(403, fmt::format("the {} \"{}\" is not this gateway's; if it should be, add its "
                                  "host name to http.allowed_hosts",
                                  header, printable(value)));
}

std::optional<Response> refuse_other_sites(const HttpOptions& options, const Request& request) {
  const auto origin = request.header("origin");
  if (origin && !is_own_origin(options, *origin, request.header("host").value_or(""))) {
    return foreign("Origin", *origin);
  }
  // An image or a script on another site comes with no Origin. Following a link is fine.
  if (!origin && request.header("sec-fetch-site") == "cross-site" &&
      request.header("sec-fetch-mode") != "navigate") {
    return problem(403, "pages of other sites may not use this gateway");
  }
  return std::nullopt;
}

std::optional<Response> refuse_web_pages(const HttpOptions& options, const Request& request) {
  const auto host = request.header("host");
  if (host && !is_own_host(options, *host)) {
    return foreign("Host", *host);
  }
  return refuse_other_sites(options, request);
}

struct Credential {
  std::string secret;
  /// A browser adds a Basic password by itself, whichever page makes the request.
  bool ambient = false;
};

/// Empty if it is not base64. The padding may be left out.
std::string from_base64(std::string_view text) {
  std::string padded(text.substr(0, text.find('=')));
  const std::size_t length = padded.size() * 3 / 4;
  padded.resize((padded.size() + 3) / 4 * 4, '=');
  std::string bytes(padded.size(), '\0');
  const int written = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                      reinterpret_cast<const unsigned char*>(padded.data()),
                                      static_cast<int>(padded.size()));
  bytes.resize(written < 0 ? 0 : length);
  return bytes;
}

Credential credential_of(const Request& request) {
  const std::string_view header = request.header("authorization").value_or("");
  const std::size_t space = header.find(' ');
  const std::size_t start = header.find_first_not_of(' ', space);
  if (start == std::string_view::npos) {
    return {};
  }
  const std::string scheme = lower_case(header.substr(0, space));
  const std::string_view given = header.substr(start);
  if (scheme == "bearer") {
    return {.secret = std::string(given)};
  }
  const std::string pair = from_base64(given);
  const std::size_t colon = pair.find(':');
  if (scheme != "basic" || colon == std::string::npos) {
    return {};
  }
  return {.secret = pair.substr(colon + 1), .ambient = true};
}

/// Compares in constant time, so that timing does not give the token away.
bool is_token(std::string_view given, std::string_view token) {
  if (token.empty()) {
    return false;
  }
  std::size_t difference = given.size() ^ token.size();
  for (std::size_t i = 0; i < given.size(); ++i) {
    difference |= static_cast<unsigned char>(given[i] ^ token[i % token.size()]);
  }
  return difference == 0;
}

Response ask_for_token(const Credential& credential) {
  Response response = problem(
      401, credential.secret.empty()
               ? "a token is needed: send it as \"Authorization: Bearer\" or as a Basic password"
               : "the token is wrong");
  response.headers.emplace_back("WWW-Authenticate", R"(Basic realm="edgestate", charset="UTF-8")");
  return response;
}

}  // namespace

std::optional<std::string> check_exposure(const HttpOptions& options) {
  if (listens_on_loopback(options) || has_tokens(options) || options.anonymous_read) {
    return std::nullopt;
  }
  return fmt::format(
      "listening on {} would let anyone on the network change devices; set http.token, or allow "
      "reading only with --anonymous read",
      options.address);
}

std::optional<Response> refuse_access(const HttpOptions& options, const Request& request) {
  const bool reads = request.method == "GET";
  if (!has_tokens(options)) {
    if (options.anonymous_read && !reads) {
      return problem(403, "anonymous access is for reading only; set http.token to allow changes");
    }
    return refuse_web_pages(options, request);
  }
  const Credential credential = credential_of(request);
  if (is_token(credential.secret, options.token)) {
    return credential.ambient && !reads ? refuse_other_sites(options, request) : std::nullopt;
  }
  if (is_token(credential.secret, options.read_token)) {
    return reads ? std::nullopt : std::optional(problem(403, "this token is for reading only"));
  }
  if (reads && request.path == "/healthz") {
    return std::nullopt;
  }
  if (reads && options.anonymous_read) {
    return refuse_web_pages(options, request);
  }
  return ask_for_token(credential);
}

}  // namespace edgestate::http
