#include "edgestate/device/session.hpp"

#include <algorithm>

namespace edgestate::device {
namespace {

using namespace std::string_view_literals;

namespace packet {
constexpr std::uint8_t connect = 0x10;
constexpr std::uint8_t connack = 0x20;
constexpr std::uint8_t publish = 0x30;
constexpr std::uint8_t retained_publish = 0x31;
constexpr std::uint8_t subscribe = 0x82;
constexpr std::uint8_t suback = 0x90;
constexpr std::uint8_t pingreq = 0xC0;
constexpr std::uint8_t pingresp = 0xD0;
constexpr std::uint8_t disconnect = 0xE0;
}  // namespace packet

constexpr std::size_t longest_header = 5;
constexpr std::uint8_t most_failures_counted = 6;
// So that a flood cannot keep the caller's loop waiting.
constexpr int most_reads_per_poll = 64;

/// A 16-bit number as MQTT writes it, such as the length before a string.
class Word {
 public:
  explicit Word(std::size_t value)
      : bytes_{static_cast<char>(value >> 8), static_cast<char>(value)} {}

  operator std::string_view() const { return {bytes_, sizeof bytes_}; }

 private:
  char bytes_[2];  // NOLINT(modernize-use-default-member-init): it depends on an argument
};

std::uint8_t byte_at(std::string_view bytes, std::size_t index) {
  return static_cast<std::uint8_t>(bytes[index]);
}

}  // namespace

Session::Session(Transport& transport, Publisher& publisher, Buffer buffer, SessionOptions options)
    : transport_(transport), publisher_(publisher), buffer_(buffer), options_(options) {}

void Session::poll(Millis now) {
  now_ = now;
  if (state_ == State::closed && publisher_.is_usable()) {
    const std::uint32_t backoff = (1U << failures_) / 2;
    if (now - since_ >= options_.retry_delay * backoff) {
      connect();
    }
  }
  read_available();
  keep_alive();
  publisher_.poll(*this, now);
}

void Session::stop() {
  if (publish(publisher_.availability_topic(), Publisher::will_payload, /*retain=*/true)) {
    send(packet::disconnect, {});
  }
  close();
}

bool Session::publish(const char* topic, std::string_view payload, bool retain) {
  const std::string_view name = topic;
  return is_connected() && send(retain ? packet::retained_publish : packet::publish,
                                {Word(name.size()), name, payload});
}

bool Session::subscribe(const char* topic) {
  constexpr std::size_t packet_id = 1;
  constexpr std::string_view qos_0 = "\0"sv;
  const std::string_view name = topic;
  return is_connected() &&
         send(packet::subscribe, {Word(packet_id), Word(name.size()), name, qos_0});
}

void Session::connect() {
  if (!transport_.open()) {
    fail(SessionError::transport);
    return;
  }
  state_ = State::connecting;
  incoming_ = {};
  since_ = now_;
  awaits_answer_ = true;

  constexpr std::string_view protocol = "\0\4MQTT\4"sv;
  constexpr unsigned clean_with_retained_will = 0x26;
  const bool has_user = options_.username != nullptr;
  const bool has_password = has_user && options_.password != nullptr;
  const auto flags = static_cast<char>(clean_with_retained_will | (has_user ? 0x80U : 0U) |
                                       (has_password ? 0x40U : 0U));
  const std::string_view id = publisher_.device_id();
  const std::string_view will_topic = publisher_.availability_topic();
  const std::string_view will = Publisher::will_payload;
  const std::string_view user = has_user ? options_.username : "";
  const std::string_view password = has_password ? options_.password : "";
  send(packet::connect, {protocol, std::string_view(&flags, 1), Word(options_.keep_alive.count()),
                         Word(id.size()), id, Word(will_topic.size()), will_topic,
                         Word(will.size()), will, has_user ? Word(user.size()) : ""sv, user,
                         has_password ? Word(password.size()) : ""sv, password});
}

void Session::read_available() {
  for (int reads = 0; reads < most_reads_per_poll && state_ != State::closed; ++reads) {
    char bytes[16];
    const std::optional<std::size_t> count = transport_.read(bytes);
    if (!count) {
      fail(SessionError::transport);
    }
    if (count.value_or(0) == 0) {
      return;
    }
    for (std::size_t at = 0; at < *count && state_ != State::closed; ++at) {
      take_byte(static_cast<std::uint8_t>(bytes[at]));
    }
  }
}

void Session::take_byte(std::uint8_t byte) {
  if (incoming_.in_body) {
    if (incoming_.received < buffer_.size) {
      buffer_.data[incoming_.received] = static_cast<char>(byte);
    }
    ++incoming_.received;
  } else if (incoming_.header_size == 0) {
    incoming_.first_byte = byte;
    ++incoming_.header_size;
  } else if (incoming_.header_size < longest_header) {
    incoming_.length |= std::uint32_t{byte & 0x7FU} << 7 * (incoming_.header_size - 1);
    incoming_.in_body = byte < 0x80;
    ++incoming_.header_size;
  } else {
    fail(SessionError::protocol);
    return;
  }
  if (!incoming_.in_body || incoming_.received < incoming_.length) {
    return;
  }
  if (incoming_.length > buffer_.size) {
    last_error_ = SessionError::message_too_large;
  } else {
    take_packet(incoming_.first_byte, {buffer_.data, incoming_.length});
  }
  incoming_ = {};
}

void Session::take_packet(std::uint8_t first_byte, std::string_view body) {
  if (state_ == State::connecting) {
    if (first_byte == packet::connack && body.size() == 2) {
      take_connack(byte_at(body, 1));
    } else {
      fail(SessionError::protocol);
    }
  } else if (first_byte == packet::publish || first_byte == packet::retained_publish) {
    take_message(body);
  } else if (first_byte == packet::pingresp) {
    awaits_answer_ = false;
  } else if (first_byte != packet::suback || body.size() != 3) {
    fail(SessionError::protocol);
  } else if (byte_at(body, 2) != 0) {
    last_error_ = SessionError::subscription_refused;
  }
}

void Session::take_connack(std::uint8_t code) {
  constexpr std::uint8_t bad_login = 4;
  constexpr std::uint8_t not_authorised = 5;
  if (code != 0) {
    const bool is_login = code == bad_login || code == not_authorised;
    fail(is_login ? SessionError::not_authorised : SessionError::refused);
    return;
  }
  state_ = State::connected;
  awaits_answer_ = false;
  failures_ = 0;
  last_error_ = SessionError::none;
  publisher_.connected();
}

void Session::take_message(std::string_view body) {
  const std::size_t topic_size = body.size() < 2 ? 0 : byte_at(body, 0) << 8 | byte_at(body, 1);
  if (body.size() < 2 + topic_size) {
    fail(SessionError::protocol);
    return;
  }
  const std::string_view topic(body.data() + 2, topic_size);
  body.remove_prefix(2 + topic_size);
  publisher_.received(topic, body);
}

// Pings go out however much else does: on a UART, only an answer shows that the broker is there.
void Session::keep_alive() {
  const Millis waited = now_ - since_;
  if (awaits_answer_) {
    if (waited >= options_.timeout) {
      fail(SessionError::timeout);
    }
  } else if (is_connected() && options_.keep_alive.count() > 0 &&
             waited >= Millis(options_.keep_alive) / 2) {
    since_ = now_;
    awaits_answer_ = true;
    send(packet::pingreq, {});
  }
}

bool Session::send(std::uint8_t first_byte, std::initializer_list<std::string_view> parts) {
  std::size_t length = 0;
  for (const std::string_view part : parts) {
    length += part.size();
  }
  char header_bytes[longest_header];
  TextWriter header(header_bytes);
  header.put(static_cast<char>(first_byte));
  for (; length >= 0x80; length >>= 7) {
    header.put(static_cast<char>(length | 0x80));
  }
  header.put(static_cast<char>(length));

  bool written = header.fits() && transport_.write(header.text());
  for (const std::string_view part : parts) {
    written = written && (part.empty() || transport_.write(part));
  }
  if (!written) {
    fail(SessionError::transport);
  }
  return written;
}

void Session::fail(SessionError error) {
  last_error_ = error;
  since_ = now_;
  failures_ = std::min(static_cast<std::uint8_t>(failures_ + 1), most_failures_counted);
  close();
}

void Session::close() {
  if (state_ != State::closed) {
    transport_.close();
  }
  state_ = State::closed;
  awaits_answer_ = false;
  publisher_.disconnected();
}

}  // namespace edgestate::device
