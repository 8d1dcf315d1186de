#pragma once

#include <string_view>

#include "edgestate/device/desired.hpp"
#include "edgestate/device/field.hpp"
#include "edgestate/device/text_writer.hpp"

namespace edgestate::device {

/// What the publisher needs of an MQTT client. After a false result, it tries again at its next
/// poll.
class BrokerClient {
 public:
  virtual bool publish(const char* topic, std::string_view payload, bool retain) = 0;
  virtual bool subscribe(const char* topic) = 0;

 protected:
  ~BrokerClient() = default;
};

// Its first name. Edgestate.h leaves it out, because Arduino has a Client of its own.
#ifndef EDGESTATE_NO_CLIENT_ALIAS
using Client = BrokerClient;
#endif

enum class PublisherError {
  none,
  /// The id is not "<group>/<name>", or holds + or #. Nothing is sent.
  bad_device_id,
  /// The buffer cannot hold the topics, and nothing is sent; or it cannot hold some field on its
  /// own, and the others are still sent.
  buffer_too_small,
  /// A delta was not a JSON object, and none of it was applied.
  bad_delta,
  /// A nested value's name has more than 96 bytes or 16 levels. The delta's other values were
  /// applied.
  name_too_long,
};

/// Keeps one device's fields fresh at the gateway, in its `native` format.
///
/// Call it, and set its fields, from one thread.
class Publisher {
 public:
  using DeltaHandler = void (*)(const Desired& desired, void* context);

  /// The client's last will: retained, on `availability_topic`.
  static constexpr const char* will_payload = "offline";

  /// The topics take `3 * device_id.size() + 52` bytes of `buffer`. The rest is for one message;
  /// fields that do not fit together go in several.
  Publisher(std::string_view device_id, Buffer buffer);
  Publisher(const Publisher&) = delete;
  Publisher& operator=(const Publisher&) = delete;

  /// The field must live as long as the publisher. Gives false for a name that is empty, taken, or
  /// "ts", which the gateway reads as the message's time.
  bool add(Field& field);
  /// The handler is called for each value of a delta. The field of that name is then sent, changed
  /// or not, which tells the gateway the outcome. {"pid":{"kp":2}} is the one value "pid.kp".
  void on_delta(DeltaHandler handler, void* context = nullptr);

  void connected();
  void disconnected() { connected_ = false; }
  /// Takes any incoming message, and ignores all but this device's deltas.
  void received(std::string_view topic, std::string_view payload);
  /// Sends what is due. A value counts as measured at the first poll after it was set, so call this
  /// often, connected or not.
  void poll(BrokerClient& client, Millis now);

  /// False if the constructor's arguments were at fault; `last_error` says how.
  bool is_usable() const { return message_.size > 0; }
  const char* availability_topic() const { return availability_topic_; }
  std::string_view device_id() const { return device_id_; }
  PublisherError last_error() const { return last_error_; }

 private:
  Field* find(std::string_view name) const;
  bool announce(BrokerClient& client);
  /// Writes the due fields from `first` on, and returns the first that did not fit.
  static Field* write_message(Field* first, TextWriter& out);

  std::string_view device_id_;
  const char* state_topic_ = "";
  const char* availability_topic_ = "";
  const char* delta_topic_ = "";
  Buffer message_{nullptr, 0};
  Field* fields_ = nullptr;
  DeltaHandler delta_handler_ = nullptr;
  void* delta_context_ = nullptr;
  PublisherError last_error_ = PublisherError::none;
  bool connected_ = false;
  bool subscribed_ = false;
  bool announced_ = false;
};

}  // namespace edgestate::device
