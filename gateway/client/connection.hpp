#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

struct bio_st;

namespace edgestate::client {

/// A blocking TCP connection, with or without TLS. Every fault is a `std::runtime_error` that holds
/// only the cause.
class Connection {
 public:
  /// `patience` limits each wait: to connect, to send and to receive. TLS verifies the host name,
  /// against the authorities in `ca_file` or, if that is empty, the system's.
  Connection(const std::string& host, const std::string& port, bool tls, const std::string& ca_file,
             std::chrono::seconds patience);

  void send(std::string_view bytes);
  /// Returns 0 when the other side has closed.
  std::size_t receive(std::span<char> into);

 private:
  void start_tls(const std::string& host, const std::string& ca_file);
  [[noreturn]] void fail() const;

  std::unique_ptr<bio_st, void (*)(bio_st*)> stream_;
};

}  // namespace edgestate::client
