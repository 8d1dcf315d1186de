#pragma once

#include <string>
#include <utility>

#include "edgestate/device/session.hpp"

class TcpTransport final : public edgestate::device::Transport {
 public:
  TcpTransport(std::string host, std::string port)
      : host_(std::move(host)), port_(std::move(port)) {}

  bool open() override;
  void close() override;
  bool write(std::string_view bytes) override;
  std::optional<std::size_t> read(edgestate::device::Buffer into) override;

  /// Returns when there is something to read, on a signal, or after `longest`.
  void wait(edgestate::device::Millis longest) const;

 private:
  std::string host_;
  std::string port_;
  int socket_ = -1;
};
