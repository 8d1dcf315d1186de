#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "edgestate/device/publisher.hpp"

namespace edgestate::device {

/// A byte stream to the broker: a socket, or a UART with a modem or a bridge behind it.
class Transport {
 public:
  virtual bool open() = 0;
  virtual void close() = 0;
  /// Writes all of the bytes, or gives false.
  virtual bool write(std::string_view bytes) = 0;
  /// Does not wait. Gives the number of bytes read, which may be 0, or nothing if the stream broke.
  virtual std::optional<std::size_t> read(Buffer into) = 0;

 protected:
  ~Transport() = default;
};

/// The strings are not copied.
struct SessionOptions {
  /// The broker sends the last will after one and a half times this of silence.
  std::chrono::duration<std::uint16_t> keep_alive{30};
  /// How long the broker may take to answer.
  Millis timeout{10'000};
  /// Doubles with each failure in a row, up to 32 times this.
  Millis retry_delay{1'000};
  const char* username = nullptr;
  /// Sent only with a user name.
  const char* password = nullptr;
};

enum class SessionError : std::uint8_t {
  none,
  /// The transport did not open, or broke.
  transport,
  timeout,
  /// The broker refused the login.
  not_authorised,
  /// The broker refused the connection for another reason.
  refused,
  /// The bytes were not MQTT.
  protocol,
  /// The broker refused the delta topic. The session goes on.
  subscription_refused,
  /// A delta was larger than the buffer, and was skipped. The session goes on.
  message_too_large,
};

/// As much of MQTT 3.1.1 as a publisher needs: a clean session with a last will, QoS 0, keep-alive
/// and reconnection. The client id is the device's id.
class Session final : private BrokerClient {
 public:
  /// `buffer` holds one incoming packet: the delta topic, its payload and two bytes.
  Session(Transport& transport, Publisher& publisher, Buffer buffer, SessionOptions options = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// Connects, reads, and polls the publisher. Call it often.
  void poll(Millis now);
  /// Reports the device offline and disconnects. A later poll connects again.
  void stop();

  bool is_connected() const { return state_ == State::connected; }
  SessionError last_error() const { return last_error_; }

 private:
  enum class State : std::uint8_t { closed, connecting, connected };

  /// The packet that is coming in.
  struct Incoming {
    std::uint32_t length = 0;
    std::uint32_t received = 0;
    std::uint8_t first_byte = 0;
    std::uint8_t header_size = 0;
    bool in_body = false;
  };

  bool publish(const char* topic, std::string_view payload, bool retain) override;
  bool subscribe(const char* topic) override;

  void connect();
  void read_available();
  void take_byte(std::uint8_t byte);
  void take_packet(std::uint8_t first_byte, std::string_view body);
  void take_connack(std::uint8_t code);
  void take_message(std::string_view body);
  void keep_alive();
  bool send(std::uint8_t first_byte, std::initializer_list<std::string_view> parts);
  void fail(SessionError error);
  void close();

  Transport& transport_;
  Publisher& publisher_;
  Buffer buffer_;
  SessionOptions options_;
  Incoming incoming_;
  Millis now_{};
  /// When the last CONNECT or PINGREQ went out, or the last attempt failed.
  Millis since_{};
  std::uint8_t failures_ = 0;
  bool awaits_answer_ = false;
  State state_ = State::closed;
  SessionError last_error_ = SessionError::none;
};

}  // namespace edgestate::device
