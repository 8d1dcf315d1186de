#include "gateway/mqtt/failure.hpp"

#include <ctime>
#include <memory>
#include <optional>
#include <string_view>
#include <system_error>
#include <utility>

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

namespace edgestate {
namespace {

constexpr int probe_timeout_s = 2;
constexpr int probe_poll_ms = 20;

using BioChain = std::unique_ptr<BIO, decltype(&BIO_free_all)>;
using TlsContext = std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)>;

/// "host:port"
std::string authority_of(const std::string& url) {
  const std::size_t start = url.find("://") + 3;
  return url.substr(start, url.find('/', start) - start);
}

/// The first error since the last call, which is the one nearest the cause.
std::string take_openssl_error() {
  const char* data = "";
  const unsigned long error = ERR_peek_error_data(&data, nullptr);
  const char* const reason = ERR_reason_error_string(error);
  std::string text = reason != nullptr ? reason : "the connection was closed";
  if (ERR_SYSTEM_ERROR(error)) {
    text = std::generic_category().message(ERR_GET_REASON(error));
  } else if (ERR_GET_REASON(error) == ERR_R_SYS_LIB && *data != '\0') {
    text = data;  // The resolver's own words.
  }
  ERR_clear_error();
  return text;
}

std::optional<std::string> load_tls_files(SSL_CTX& context, const LinkOptions& options) {
  if (options.ca_file.empty()) {
    SSL_CTX_set_default_verify_paths(&context);
  } else if (SSL_CTX_load_verify_file(&context, options.ca_file.c_str()) != 1) {
    return fmt::format("cannot use {} ({}): set mqtt.ca_file to a PEM certificate",
                       options.ca_file.string(), take_openssl_error());
  }
  if (options.cert_file.empty()) {
    return std::nullopt;
  }
  // OpenSSL would ask on the terminal for the password of an encrypted key.
  SSL_CTX_set_default_passwd_cb(&context, [](char*, int, int, void*) { return 0; });
  const auto& key_file = options.key_file.empty() ? options.cert_file : options.key_file;
  if (SSL_CTX_use_certificate_chain_file(&context, options.cert_file.c_str()) != 1 ||
      SSL_CTX_use_PrivateKey_file(&context, key_file.c_str(), SSL_FILETYPE_PEM) != 1) {
    return fmt::format(
        "cannot use the client certificate ({}): set mqtt.cert_file to a PEM certificate, and "
        "mqtt.key_file to its unencrypted key",
        take_openssl_error());
  }
  return std::nullopt;
}

std::string explain_certificate(long verdict, std::string_view host) {
  const char* const cause = X509_verify_cert_error_string(verdict);
  switch (verdict) {
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      return fmt::format(
          "its certificate was not issued to {}: use a host name from the certificate in mqtt.url",
          host);
    case X509_V_ERR_CERT_NOT_YET_VALID:
    case X509_V_ERR_CERT_HAS_EXPIRED:
      return fmt::format("its {}: check this machine's date, or renew the certificate", cause);
    default:
      return fmt::format(
          "its certificate is not trusted ({}): set mqtt.ca_file to the certificate of the "
          "authority that signed it",
          cause);
  }
}

std::optional<std::string> try_tls(BioChain socket, const LinkOptions& options) {
  const TlsContext context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  if (auto fault = load_tls_files(*context, options)) {
    return fault;
  }
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  const std::string host = BIO_get_conn_hostname(socket.get());
  const BioChain chain(BIO_push(BIO_new_ssl(context.get(), /*client=*/1), socket.release()),
                       BIO_free_all);
  SSL* tls = nullptr;
  BIO_get_ssl(chain.get(), &tls);
  SSL_set_tlsext_host_name(tls, host.c_str());
  SSL_set1_host(tls, host.c_str());

  if (BIO_do_connect_retry(chain.get(), probe_timeout_s, probe_poll_ms) == 1) {
    return std::nullopt;
  }
  if (const long verdict = SSL_get_verify_result(tls); verdict != X509_V_OK) {
    return explain_certificate(verdict, host);
  }
  return fmt::format(
      "the TLS handshake failed ({}): check that the port in mqtt.url is the broker's TLS port, "
      "and whether it wants mqtt.cert_file and mqtt.key_file",
      take_openssl_error());
}

std::optional<std::string> try_socket(BIO& socket) {
  BIO_set_nbio(&socket, 1);
  // Not BIO_do_connect_retry, which takes a refusal or an unknown host for a reason to go on.
  const std::time_t deadline = std::time(nullptr) + probe_timeout_s;
  while (BIO_do_connect(&socket) != 1) {
    if (!BIO_should_retry(&socket) || BIO_wait(&socket, deadline, probe_poll_ms) != 1) {
      return fmt::format("{}: start the broker, or correct its host and port in mqtt.url",
                         take_openssl_error());
    }
  }
  return std::nullopt;
}

std::optional<std::string> find_fault(const LinkOptions& options) {
  ERR_clear_error();
  BioChain socket(BIO_new_connect(authority_of(options.url).c_str()), BIO_free_all);
  if (auto fault = try_socket(*socket)) {
    return fault;
  }
  return options.uses_tls() ? try_tls(std::move(socket), options) : std::nullopt;
}

// The codes below 0x80 are those of MQTT 3.1.1, and the others those of MQTT 5.
std::string describe_refusal(int code, const LinkOptions& options) {
  switch (code) {
    case 0x01:
    case 0x84:
      return fmt::format("it does not speak this version of MQTT: set mqtt.version = \"{}\"",
                         options.version_5 ? "3.1.1" : "5");
    case 0x02:
    case 0x85:
      return "it refused the client id: set mqtt.client_id to one that it accepts";
    case 0x04:
    case 0x05:
    case 0x86:
    case 0x87:
      return options.username.empty()
                 ? "it refused the login without a user: set mqtt.username and mqtt.password"
                 : "it refused the login: check mqtt.username and mqtt.password";
    default:
      return fmt::format("it refused the connection with code {:#04x}: see the broker's log", code);
  }
}

std::string cannot_connect(const LinkOptions& options, const std::string& why) {
  return fmt::format("cannot connect to the broker at {}: {}", options.url, why);
}

}  // namespace

std::string explain_refusal(int code, const LinkOptions& options) {
  return cannot_connect(options, describe_refusal(code, options));
}

std::optional<std::string> diagnose_transport(const LinkOptions& options) {
  const std::optional<std::string> fault = find_fault(options);
  return fault ? std::optional(cannot_connect(options, *fault)) : std::nullopt;
}

std::string explain_silence(const LinkOptions& options) {
  // Under TLS 1.3 a client certificate is refused only after the handshake.
  return cannot_connect(
      options, options.uses_tls()
                   ? "it did not answer after the TLS handshake: if it wants a client certificate, "
                     "set mqtt.cert_file and mqtt.key_file to one that it trusts"
                   : "the port is open, but no broker answered there: check the port in mqtt.url, "
                     "and whether it takes mqtt://, mqtts://, ws:// or wss://");
}

std::string explain_hang_up(const LinkOptions& options) {
  return cannot_connect(
      options, fmt::format("it hangs up without giving a reason: see the broker's log, and check "
                           "mqtt.client_id and that this user may write to {}",
                           options.status_topic));
}

}  // namespace edgestate
