#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace edgestate {

struct HttpOptions {
  /// A numeric IPv4 or IPv6 address.
  std::string address = "127.0.0.1";
  std::uint16_t port = 8470;
  std::string token;
  std::string read_token;
  bool anonymous_read = false;
  std::vector<std::string> allowed_hosts;
  /// Who may show the page in a frame, as the Content-Security-Policy spells it.
  std::string frame_ancestors = "'none'";
};

}  // namespace edgestate
