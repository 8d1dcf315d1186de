#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

struct bio_st;

namespace edgestate::net {

/// Paths of PEM files, each of which may be empty.
struct TlsFiles {
  /// The authorities to trust in place of the system's.
  std::string ca_file;
  /// For a server that asks who the client is. Without `key_file`, it holds the key too.
  std::string cert_file;
  std::string key_file;

  friend bool operator==(const TlsFiles&, const TlsFiles&) = default;
};

/// The message gives only the cause, so the caller must say which server it was.
class StreamError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class StreamTimeout : public StreamError {
 public:
  using StreamError::StreamError;
};

/// Stops OpenSSL from freeing its state at exit, when a detached thread may still be using it.
/// Call it before any other use of OpenSSL.
void keep_tls_state_at_exit();

/// A blocking TCP connection, with or without TLS. Every fault is a `StreamError`.
class Stream {
 public:
  /// `patience` limits each wait: to connect, to send and to receive. TLS verifies the host name.
  Stream(const std::string& host, const std::string& port, const std::optional<TlsFiles>& tls,
         std::chrono::milliseconds patience);

  void send(std::string_view bytes);
  /// Returns 0 when the other side has closed.
  std::size_t receive(std::span<char> into);

  void discard_unsent_on_close();

 private:
  void start_tls(const std::string& host, const TlsFiles& files);

  std::unique_ptr<bio_st, void (*)(bio_st*)> stream_;
};

}  // namespace edgestate::net
