#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gateway/net/stream.hpp"
#include "storage/live/time.hpp"

namespace edgestate {

enum class MirrorMode : std::uint8_t { standalone, sentinel, cluster };

struct ServerAddress {
  /// A name or a numeric address, without brackets.
  std::string host;
  std::uint16_t port = 0;

  std::string text() const {
    const bool is_ipv6 = host.find(':') != std::string::npos;
    return (is_ipv6 ? "[" + host + "]" : host) + ":" + std::to_string(port);
  }

  friend bool operator==(const ServerAddress&, const ServerAddress&) = default;
};

struct ServerLogin {
  /// Empty for the server's default user.
  std::string username;
  std::string password;

  bool empty() const { return username.empty() && password.empty(); }

  friend bool operator==(const ServerLogin&, const ServerLogin&) = default;
};

struct MirrorOptions {
  MirrorMode mode = MirrorMode::standalone;
  /// The server, the Sentinels, or some nodes of the cluster. At least one.
  std::vector<ServerAddress> addresses;
  std::string master_name;
  int database = 0;
  ServerLogin login;
  /// Sent only to a Sentinel that asks for a login.
  ServerLogin sentinel_login;
  /// For the Sentinels too.
  std::optional<net::TlsFiles> tls;
  /// The longest wait to connect, to send, and for a reply.
  Duration timeout = std::chrono::seconds{3};
  /// Holds no colon, brace or glob character.
  std::string site = "default";
  /// The TTL on the server of a reading that has no deadline. It is renewed while the gateway runs.
  Duration while_online_ttl = std::chrono::seconds{10};
  /// Whether to keep the two keys that say which devices and gateways are alive.
  bool status = false;

  std::string key_prefix() const { return "edgestate:" + site + ":"; }
  std::string status_key() const { return "edgestate-status:" + site; }
  std::string gateway_key_prefix() const { return "edgestate-gateway:" + site + ":"; }

  friend bool operator==(const MirrorOptions&, const MirrorOptions&) = default;
};

}  // namespace edgestate
