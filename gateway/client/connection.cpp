#include "gateway/client/connection.hpp"

#include <netdb.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>

namespace edgestate::client {
namespace {

std::runtime_error socket_error(int number) {
  const bool timed_out = number == EAGAIN || number == EINPROGRESS;
  return std::runtime_error(std::strerror(timed_out ? ETIMEDOUT : number));
}

int connect_socket(const std::string& host, const std::string& port,
                   std::chrono::seconds patience) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(host.c_str(), port.c_str(), &hints, &first)) {
    throw std::runtime_error(gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(first, freeaddrinfo);
  const timeval limit{.tv_sec = static_cast<int>(patience.count())};
  int error = 0;
  for (const addrinfo* address = first; address != nullptr; address = address->ai_next) {
    const int descriptor = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    // On Linux the limit for sending holds for connecting too.
    setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    if (connect(descriptor, address->ai_addr, address->ai_addrlen) == 0) {
      return descriptor;
    }
    error = errno;
    close(descriptor);
  }
  throw socket_error(error);
}

/// A socket with a time limit reports an interruption even after Ctrl-Z and `fg`.
bool was_interrupted(BIO* stream) {
  return BIO_should_retry(stream) && errno == EINTR;
}

}  // namespace

Connection::Connection(const std::string& host, const std::string& port, bool tls,
                       const std::string& ca_file, std::chrono::seconds patience)
    : stream_(BIO_new_socket(connect_socket(host, port, patience), BIO_CLOSE), BIO_free_all) {
  if (tls) {
    start_tls(host, ca_file);
  }
}

void Connection::start_tls(const std::string& host, const std::string& ca_file) {
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context(SSL_CTX_new(TLS_client_method()),
                                                             SSL_CTX_free);
  if (!context || (ca_file.empty() && SSL_CTX_set_default_verify_paths(context.get()) != 1)) {
    fail();
  }
  if (!ca_file.empty() && SSL_CTX_load_verify_file(context.get(), ca_file.c_str()) != 1) {
    throw std::runtime_error("ca_file cannot be read, or holds no PEM certificate");
  }
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  // Saying goodbye to a peer that has gone would raise SIGPIPE.
  SSL_CTX_set_quiet_shutdown(context.get(), 1);
  stream_.reset(BIO_push(BIO_new_ssl(context.get(), /*client=*/1), stream_.release()));
  SSL* session = nullptr;
  BIO_get_ssl(stream_.get(), &session);
  if (session == nullptr || SSL_set1_host(session, host.c_str()) != 1) {
    fail();
  }
  SSL_set_tlsext_host_name(session, host.c_str());
  if (BIO_do_handshake(stream_.get()) == 1) {
    return;
  }
  if (const long verdict = SSL_get_verify_result(session); verdict != X509_V_OK) {
    throw std::runtime_error(std::string("its certificate is not trusted: ") +
                             X509_verify_cert_error_string(verdict));
  }
  fail();
}

void Connection::send(std::string_view bytes) {
  while (!bytes.empty()) {
    std::size_t sent = 0;
    if (BIO_write_ex(stream_.get(), bytes.data(), bytes.size(), &sent) == 1) {
      bytes.remove_prefix(sent);
    } else if (!was_interrupted(stream_.get())) {
      fail();
    }
  }
}

std::size_t Connection::receive(std::span<char> into) {
  while (true) {
    const int size = BIO_read(stream_.get(), into.data(), static_cast<int>(into.size()));
    if (size >= 0) {
      return static_cast<std::size_t>(size);
    }
    if (!was_interrupted(stream_.get())) {
      fail();
    }
  }
}

void Connection::fail() const {
  const int number = errno;
  if (const char* reason = ERR_reason_error_string(ERR_get_error())) {
    throw std::runtime_error(std::string("TLS: ") + reason);
  }
  throw socket_error(number);
}

}  // namespace edgestate::client
