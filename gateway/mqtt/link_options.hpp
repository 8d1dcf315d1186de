#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "storage/live/time.hpp"

namespace edgestate {

struct LinkOptions {
  /// mqtt://, mqtts://, ws:// or wss://, in lower case, with a port and without credentials.
  std::string url = "mqtt://127.0.0.1:1883";
  /// Otherwise 3.1.1, which is also the fallback for a broker that does not speak 5.
  bool version_5 = true;
  int qos = 1;
  /// If empty, the link makes up an id that no other gateway has.
  std::string client_id;
  std::string username;
  std::string password;
  std::filesystem::path ca_file;
  std::filesystem::path cert_file;
  std::filesystem::path key_file;
  /// Gets a retained "online" on connecting, and "offline" as the last will. Empty for neither.
  std::string status_topic;
  /// How long the broker keeps the session, and queues its messages, while the gateway is away.
  Duration session_expiry{};
  /// The largest message to take.
  std::size_t max_packet_size = std::size_t{8} << 20;

  bool keeps_session() const { return session_expiry > Duration::zero(); }
  bool uses_tls() const { return url.starts_with("mqtts://") || url.starts_with("wss://"); }
};

}  // namespace edgestate
