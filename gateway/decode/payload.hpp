#pragma once

#include <string>
#include <string_view>

#include "gateway/core/message.hpp"
#include "gateway/decode/json.hpp"
#include "storage/live/store.hpp"

namespace edgestate::decode {

/// The text without a byte order mark, a C string's terminator or a line end.
std::string_view without_framing(std::string_view text);

/// The ways to read a message's payload. Those that read it as state throw `Rejection` if it is
/// oversized or damaged, so a decoder looks at the topic first.
class Payload {
 public:
  /// `json` has the store prefetch the device that `id` names, so that the wait for memory overlaps
  /// with parsing.
  Payload(const Store& store, const std::string& id) : store_(store), id_(id) {}

  void reset(const Message& message);

  bool empty() const { return bytes_.empty() && !oversized_; }
  std::string_view bytes() const;
  /// Checked to be UTF-8, and otherwise as sent.
  std::string_view text() const;
  /// Absent if it is text but not JSON.
  Json json();
  /// As `json`, but text that opens with `opener` and is not JSON is damaged.
  Json json_unless_damaged(char opener = '{');

  /// As `json`, for a list of devices, which may pass the limit on state.
  Json inventory();

  /// For availability and metadata: these never throw, and give nothing for a damaged payload.
  std::string_view word() const;
  Json metadata();

  /// Parses other text. This invalidates the `Json` of any earlier call.
  Json parse(std::string_view text) { return parser_.parse(text); }
  void shrink() { parser_.shrink(); }

 private:
  const Store& store_;
  const std::string& id_;
  JsonParser parser_;
  std::string_view bytes_;
  bool oversized_ = false;
  bool cut_short_ = false;
};

}  // namespace edgestate::decode
