#pragma once

#include <arpa/inet.h>
#include <doctest/doctest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "gateway/http/exchange.hpp"

namespace edgestate::testing {

inline std::optional<http::Response> let_in(const http::Request& /*request*/) {
  return std::nullopt;
}

/// A client on loopback that never reads a response.
class RawClient {
 public:
  explicit RawClient(std::uint16_t port) {
    const sockaddr_in address{
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    REQUIRE(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
  }

  ~RawClient() { close(socket_); }
  RawClient(const RawClient&) = delete;
  RawClient& operator=(const RawClient&) = delete;

  bool send_text(std::string_view text) const {
    return send(socket_, text.data(), text.size(), MSG_NOSIGNAL) >= 0;
  }

  bool sees_the_end() const {
    char byte = 0;
    return recv(socket_, &byte, 1, MSG_DONTWAIT | MSG_PEEK) == 0;
  }

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
};

}  // namespace edgestate::testing
