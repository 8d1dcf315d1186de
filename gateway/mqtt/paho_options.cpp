#include "gateway/mqtt/paho_options.hpp"

#include <chrono>
#include <cstdint>
#include <string>

namespace edgestate {
namespace {

// Short, because readings that last while their device is online stay fresh until a frozen broker
// is noticed. Paho takes up to two and a half times this.
constexpr std::chrono::seconds keep_alive{5};
constexpr std::chrono::seconds connect_timeout{10};

int protocol_of(const Terms& terms) {
  return terms.version_5 ? MQTTVERSION_5 : MQTTVERSION_3_1_1;
}

mqtt::ssl_options tls_options(const LinkOptions& options) {
  mqtt::ssl_options tls;
  tls.set_enable_server_cert_auth(true);
  // Without this Paho accepts a trusted certificate that was issued to any other host.
  tls.set_verify(true);
  tls.set_trust_store(options.ca_file.string());
  tls.set_key_store(options.cert_file.string());
  tls.set_private_key(options.key_file.string());
  return tls;
}

mqtt::properties connect_properties(const LinkOptions& options) {
  const auto expiry =
      std::chrono::ceil<std::chrono::duration<std::int32_t>>(options.session_expiry);
  return {{mqtt::property::RECEIVE_MAXIMUM, receive_maximum},
          {mqtt::property::MAXIMUM_PACKET_SIZE, static_cast<std::int32_t>(options.max_packet_size)},
          {mqtt::property::SESSION_EXPIRY_INTERVAL, expiry.count()}};
}

}  // namespace

mqtt::create_options client_options(const Terms& terms) {
  mqtt::create_options client(protocol_of(terms));
  client.set_max_buffered_messages(widest_window);
  return client;
}

void fill_connect_options(mqtt::connect_options& connect, const LinkOptions& options,
                          const Terms& terms) {
  connect.set_mqtt_version(protocol_of(terms));
  connect.set_keep_alive_interval(keep_alive);
  connect.set_connect_timeout(connect_timeout);
  const bool clean = !options.keeps_session();
  if (terms.version_5) {
    connect.set_clean_start(clean);
    connect.set_properties(connect_properties(options));
  } else {
    connect.set_clean_session(clean);
  }
  if (!options.username.empty()) {
    connect.set_user_name(options.username);
  }
  if (!options.password.empty()) {
    connect.set_password(options.password);
  }
  if (!options.status_topic.empty()) {
    connect.set_will(
        mqtt::will_options(options.status_topic, std::string("offline"), terms.qos, terms.retain));
  }
  if (options.uses_tls()) {
    connect.set_ssl(tls_options(options));
  }
}

}  // namespace edgestate
