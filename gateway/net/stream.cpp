#include "gateway/net/stream.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace edgestate::net {
namespace {

using TlsContext = std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)>;

[[noreturn]] void fail_with(int number) {
  if (number == EAGAIN || number == EINPROGRESS) {
    throw StreamTimeout(std::strerror(ETIMEDOUT));
  }
  throw StreamError(number == 0 ? "the other side closed it" : std::strerror(number));
}

[[noreturn]] void fail() {
  const int number = errno;
  if (const char* reason = ERR_reason_error_string(ERR_get_error())) {
    throw StreamError(std::string("TLS: ") + reason);
  }
  fail_with(number);
}

/// So that `fail` does not report an earlier call's error.
void forget_errors() {
  ERR_clear_error();
  errno = 0;
}

int connect_socket(const std::string& host, const std::string& port,
                   std::chrono::milliseconds patience) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(host.c_str(), port.c_str(), &hints, &first)) {
    throw StreamError(gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(first, freeaddrinfo);
  const timeval limit{.tv_sec = static_cast<int>(patience.count() / 1000),
                      .tv_usec = static_cast<int>(patience.count() % 1000 * 1000)};
  const int on = 1;
  int error = 0;
  for (const addrinfo* address = first; address != nullptr; address = address->ai_next) {
    const int descriptor = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    // On Linux the limit for sending holds for connecting too.
    setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (connect(descriptor, address->ai_addr, address->ai_addrlen) == 0) {
      return descriptor;
    }
    error = errno;
    close(descriptor);
  }
  fail_with(error);
}

/// A socket with a time limit fails with EINTR even when the process was only stopped and resumed.
bool was_interrupted(BIO* stream) {
  return BIO_should_retry(stream) && errno == EINTR;
}

TlsContext make_context(const TlsFiles& files) {
  TlsContext context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  if (!context || (files.ca_file.empty() && SSL_CTX_set_default_verify_paths(context.get()) != 1)) {
    fail();
  }
  if (!files.ca_file.empty() &&
      SSL_CTX_load_verify_file(context.get(), files.ca_file.c_str()) != 1) {
    throw StreamError("ca_file cannot be read, or holds no PEM certificate");
  }
  if (!files.cert_file.empty()) {
    if (SSL_CTX_use_certificate_chain_file(context.get(), files.cert_file.c_str()) != 1) {
      throw StreamError("cert_file cannot be read, or holds no PEM certificate");
    }
    // Or else OpenSSL would ask for an encrypted key's passphrase on the terminal.
    SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
    const std::string& key = files.key_file.empty() ? files.cert_file : files.key_file;
    if (SSL_CTX_use_PrivateKey_file(context.get(), key.c_str(), SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(context.get()) != 1) {
      throw StreamError("key_file must hold the key of cert_file, as PEM with no passphrase");
    }
  }
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  // Sending TLS's closing alert to a peer that has gone would raise SIGPIPE.
  SSL_CTX_set_quiet_shutdown(context.get(), 1);
  return context;
}

}  // namespace

void keep_tls_state_at_exit() {
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
}

Stream::Stream(const std::string& host, const std::string& port, const std::optional<TlsFiles>& tls,
               std::chrono::milliseconds patience)
    : stream_(BIO_new_socket(connect_socket(host, port, patience), BIO_CLOSE), BIO_free_all) {
  if (tls) {
    start_tls(host, *tls);
  }
}

void Stream::start_tls(const std::string& host, const TlsFiles& files) {
  const TlsContext context = make_context(files);
  stream_.reset(BIO_push(BIO_new_ssl(context.get(), /*client=*/1), stream_.release()));
  SSL* session = nullptr;
  BIO_get_ssl(stream_.get(), &session);
  if (session == nullptr || SSL_set1_host(session, host.c_str()) != 1) {
    fail();
  }
  SSL_set_tlsext_host_name(session, host.c_str());
  forget_errors();
  if (BIO_do_handshake(stream_.get()) == 1) {
    return;
  }
  if (const long verdict = SSL_get_verify_result(session); verdict != X509_V_OK) {
    throw StreamError(std::string("its certificate is not trusted: ") +
                      X509_verify_cert_error_string(verdict));
  }
  fail();
}

void Stream::send(std::string_view bytes) {
  while (!bytes.empty()) {
    std::size_t sent = 0;
    forget_errors();
    if (BIO_write_ex(stream_.get(), bytes.data(), bytes.size(), &sent) == 1) {
      bytes.remove_prefix(sent);
    } else if (!was_interrupted(stream_.get())) {
      fail();
    }
  }
}

std::size_t Stream::receive(std::span<char> into) {
  while (true) {
    forget_errors();
    const int size = BIO_read(stream_.get(), into.data(), static_cast<int>(into.size()));
    if (size >= 0) {
      return static_cast<std::size_t>(size);
    }
    if (!was_interrupted(stream_.get())) {
      fail();
    }
  }
}

void Stream::discard_unsent_on_close() {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  const auto descriptor = static_cast<int>(BIO_get_fd(stream_.get(), nullptr));
  setsockopt(descriptor, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

}  // namespace edgestate::net
