#include "gateway/decode/payload.hpp"

#include "gateway/core/text.hpp"
#include "gateway/decode/verdict.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {

std::string_view without_framing(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) {
    text.remove_prefix(byte_order_mark.size());
  }
  while (text.ends_with('\0') || text.ends_with('\n') || text.ends_with('\r')) {
    text.remove_suffix(1);
  }
  return text;
}

void Payload::reset(const Message& message) {
  bytes_ = message.payload;
  cut_short_ = message.oversized;
  oversized_ = message.oversized || bytes_.size() > max_payload_bytes;
}

std::string_view Payload::bytes() const {
  if (oversized_) {
    throw Rejection("the payload is larger than 1 MiB", Verdict::Kind::over_limit);
  }
  return bytes_;
}

std::string_view Payload::text() const {
  if (!is_valid_utf8(bytes())) {
    throw Rejection("the payload is not valid UTF-8");
  }
  return bytes_;
}

Json Payload::json() {
  store_.prefetch_index(id_);
  const Json json = parser_.parse(without_framing(bytes()));
  store_.prefetch_device(id_);
  if (!json) {
    // Parsing checks the encoding too, so only a failure leaves it in doubt.
    text();
  }
  return json;
}

Json Payload::json_unless_damaged(char opener) {
  const Json parsed = json();
  if (!parsed && word().starts_with(opener)) {
    throw Rejection("the payload is not valid JSON: it is malformed or cut short");
  }
  return parsed;
}

Json Payload::inventory() {
  if (cut_short_) {
    throw Rejection("the payload is larger than mqtt.max_packet_size", Verdict::Kind::over_limit);
  }
  return parser_.parse(without_framing(bytes_));
}

std::string_view Payload::word() const {
  return oversized_ ? std::string_view{} : trim(without_framing(bytes_));
}

Json Payload::metadata() {
  try {
    return parser_.parse(word());
  } catch (const Rejection&) {
    return {};
  }
}

}  // namespace edgestate::decode
