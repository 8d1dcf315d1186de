#pragma once

// The one header that an Arduino sketch includes.

#include <Client.h>

// After "using namespace edgestate::device", a second Client would make Arduino's ambiguous.
#define EDGESTATE_NO_CLIENT_ALIAS
#include "edgestate/device/session.hpp"

namespace edgestate::device {

/// Reaches the broker through one of Arduino's clients: a WiFiClient, an EthernetClient or one with
/// TLS. The host's name is not copied.
class ArduinoTransport final : public Transport {
 public:
  ArduinoTransport(::Client& client, const char* host, std::uint16_t port = 1883)
      : client_(client), host_(host), port_(port) {}

  // Some clients give a negative number for a failure.
  bool open() override { return client_.connect(host_, port_) > 0; }
  void close() override { client_.stop(); }

  bool write(std::string_view bytes) override {
    const auto* const start = reinterpret_cast<const std::uint8_t*>(bytes.data());
    return bytes.empty() || client_.write(start, bytes.size()) == bytes.size();
  }

  std::optional<std::size_t> read(Buffer into) override {
    if (client_.available() > 0) {
      const int count = client_.read(reinterpret_cast<std::uint8_t*>(into.data), into.size);
      return count > 0 ? static_cast<std::size_t>(count) : 0;
    }
    if (!client_.connected()) {
      return std::nullopt;
    }
    return 0;
  }

 private:
  ::Client& client_;
  const char* host_;
  std::uint16_t port_;
};

}  // namespace edgestate::device
