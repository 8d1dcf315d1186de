#include "gateway/mqtt/session.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <deque>
#include <utility>

#include <mqtt/async_client.h>
#include <spdlog/spdlog.h>

#include "gateway/core/text.hpp"
#include "gateway/mqtt/failure.hpp"
#include "storage/clock/system_clock.hpp"

namespace edgestate {
namespace {

// Short, because readings that last while their device is online stay fresh until a frozen broker
// is noticed. Paho takes up to two and a half times this.
constexpr std::chrono::seconds keep_alive{5};
constexpr std::chrono::seconds sign_of_life_period{1};
// A filter that no source has, so that unsubscribing from it changes nothing.
constexpr const char* unused_filter = "edgestate-keep-alive";
constexpr std::chrono::seconds connect_timeout{10};
// An answer can be queued behind a long replay of retained messages.
constexpr std::chrono::seconds answer_timeout{120};
constexpr Duration cancel_check_period{50};
// How many messages may be on their way. A small window stalls on TCP's delayed acknowledgements.
constexpr int widest_window = 512;
// With less, Mosquitto cuts a QoS 1 replay short after about a thousand messages.
constexpr int receive_maximum = 65535;
constexpr int first_refusal_code = 0x80;
constexpr const char* link_lost = "the connection was closed, or the broker stopped answering";

// A call can fail for this reason before Paho reports the loss itself.
void throw_if_lost(const mqtt::exception& error) {
  const int code = error.get_return_code();
  if (code == MQTTASYNC_DISCONNECTED || code == MQTTASYNC_OPERATION_INCOMPLETE) {
    throw SessionError(link_lost);
  }
}

// Paho holds back what exceeds the broker's Receive Maximum, and then looks at it only once a
// second: with Mosquitto, that would be 20 messages a second.
std::size_t window_of(const mqtt::connect_response& response) {
  const mqtt::properties& granted = response.get_properties();
  if (!granted.contains(mqtt::property::RECEIVE_MAXIMUM)) {
    return widest_window;
  }
  const int most = mqtt::get<std::uint16_t>(granted, mqtt::property::RECEIVE_MAXIMUM);
  return std::clamp(most, 1, widest_window);
}

int protocol_of(const LinkOptions& options) {
  return options.version_5 ? MQTTVERSION_5 : MQTTVERSION_3_1_1;
}

mqtt::create_options client_options(const LinkOptions& options) {
  mqtt::create_options client(protocol_of(options));
  client.set_max_buffered_messages(widest_window);
  return client;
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

// Fills the caller's object: a copied or moved one still points at the original's properties.
void fill_connect_options(mqtt::connect_options& connect, const LinkOptions& options) {
  connect.set_mqtt_version(protocol_of(options));
  connect.set_keep_alive_interval(keep_alive);
  connect.set_connect_timeout(connect_timeout);
  if (options.version_5) {
    connect.set_clean_start(true);
    connect.set_properties({{mqtt::property::RECEIVE_MAXIMUM, receive_maximum}});
  } else {
    connect.set_clean_session(true);
  }
  if (!options.username.empty()) {
    connect.set_user_name(options.username);
  }
  if (!options.password.empty()) {
    connect.set_password(options.password);
  }
  if (!options.status_topic.empty()) {
    connect.set_will(mqtt::will_options(options.status_topic, std::string("offline"), options.qos,
                                        /*retained=*/true));
  }
  if (options.uses_tls()) {
    connect.set_ssl(tls_options(options));
  }
}

}  // namespace

class Session::Impl {
 public:
  Impl(const LinkOptions& options, Inbox& inbox, Hooks hooks)
      : options_(options),
        inbox_(inbox),
        hooks_(std::move(hooks)),
        client_(options.url, options.client_id, client_options(options), nullptr) {
    // At any other level, higher ones too, Paho formats trace lines for every message.
    MQTTAsync_setTraceLevel(MQTTASYNC_TRACE_ERROR);
    client_.set_message_callback(
        [this](const mqtt::const_message_ptr& message) { receive(*message); });
    client_.set_connection_lost_handler([this](const std::string& /*cause*/) { lose(); });
    client_.set_disconnected_handler(
        [this](const mqtt::properties& /*properties*/, mqtt::ReasonCode /*reason*/) { lose(); });
  }

  void connect() {
    mqtt::connect_options connect;
    fill_connect_options(connect, options_);
    try {
      const mqtt::token_ptr token = client_.connect(connect);
      await(*token);
      if (options_.version_5 && options_.qos > 0) {
        window_ = window_of(token->get_connect_response());
      }
    } catch (const mqtt::exception& error) {
      const int code = error.get_return_code();
      throw SessionError(code > 0 ? explain_refusal(code, options_)
                                  : diagnose_connection(options_));
    }
  }

  bool subscribe(const std::string& filter) {
    // Without "retain as published", the retain flag marks a replay and nothing else.
    const mqtt::subscribe_options no_echo(/*noLocal=*/true, /*retainAsPublished=*/false);
    try {
      await(*client_.subscribe(filter, options_.qos, no_echo));
    } catch (const mqtt::exception& error) {
      throw_if_lost(error);
      const int code = options_.version_5 ? error.get_reason_code() : error.get_return_code();
      if (code < first_refusal_code) {
        throw;
      }
      return false;
    }
    return true;
  }

  void unsubscribe(const std::string& filter) { await(*client_.unsubscribe(filter)); }

  void publish(const Publication& publication) {
    settle_down_to(window_ - 1);
    const mqtt::message_ptr message =
        mqtt::make_message(publication.topic, publication.payload.data(),
                           publication.payload.size(), options_.qos, publication.retain);
    if (options_.version_5 && publication.lifetime.count() > 0) {
      message->set_properties(
          {{mqtt::property::MESSAGE_EXPIRY_INTERVAL, publication.lifetime.count()}});
    }
    try {
      unsettled_.push_back(client_.publish(message));
    } catch (const mqtt::exception& error) {
      throw_if_lost(error);
      warn_unpublished(publication.topic, error);
    }
  }

  void disconnect() {
    settle_down_to(0);
    await(*client_.disconnect());
  }

  void check() const {
    if (lost_) {
      throw SessionError(link_lost);
    }
  }

 private:
  // An exception that left a callback would end the process.
  void receive(const mqtt::message& message) noexcept {
    try {
      const BootTime now = boot_now();
      inbox_.push(message.get_topic(), message.get_payload(), message.is_retained(), now);
      if (now >= next_sign_of_life_) {
        next_sign_of_life_ = now + sign_of_life_period;
        show_life_if_behind();
      }
    } catch (const std::exception& error) {
      spdlog::error("could not take a message: {}", error.what());
    }
  }

  // Paho sends no further ping until the last is answered, and that answer waits behind the
  // backlog. QoS 0 has no acknowledgements, so the broker would hear nothing and hang up.
  void show_life_if_behind() {
    const Duration blocked = inbox_.pressure().blocked;
    if (std::exchange(blocked_before_, blocked) != blocked) {
      client_.unsubscribe(unused_filter);
    }
  }

  void lose() noexcept {
    lost_ = true;
    hooks_.on_lost();
  }

  void await(mqtt::token& token) const {
    const BootTime deadline = boot_now() + answer_timeout;
    while (!token.wait_for(cancel_check_period)) {
      check();
      if (hooks_.cancelled() || boot_now() > deadline) {
        throw SessionError("the broker did not answer");
      }
    }
  }

  void settle_down_to(std::size_t most) {
    while (unsettled_.size() > most) {
      try {
        await(*unsettled_.front());
      } catch (const mqtt::exception& error) {
        throw_if_lost(error);
        warn_unpublished(unsettled_.front()->get_message()->get_topic(), error);
      }
      unsettled_.pop_front();
    }
  }

  void warn_unpublished(const std::string& topic, const mqtt::exception& error) {
    if (!std::exchange(warned_, true)) {
      spdlog::warn("could not publish to {}: {}", printable(topic), error.what());
    }
  }

  const LinkOptions& options_;
  Inbox& inbox_;
  Hooks hooks_;
  std::atomic<bool> lost_ = false;
  std::size_t window_ = widest_window;
  bool warned_ = false;

  // Of Paho's receiving thread.
  BootTime next_sign_of_life_;
  Duration blocked_before_ = inbox_.pressure().blocked;

  std::deque<mqtt::delivery_token_ptr> unsettled_;
  // Last, so that its callbacks have ended before anything that they use goes.
  mqtt::async_client client_;
};

Session::Session(const LinkOptions& options, Inbox& inbox, Hooks hooks)
    : impl_(std::make_unique<Impl>(options, inbox, std::move(hooks))) {}

Session::~Session() = default;

void Session::connect() {
  impl_->connect();
}

bool Session::subscribe(const std::string& filter) {
  return impl_->subscribe(filter);
}

void Session::unsubscribe(const std::string& filter) {
  impl_->unsubscribe(filter);
}

void Session::publish(const Publication& publication) {
  impl_->publish(publication);
}

void Session::disconnect() {
  impl_->disconnect();
}

void Session::check() const {
  impl_->check();
}

}  // namespace edgestate
