#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "storage/live/time.hpp"

namespace edgestate {

/// The recording cannot be read. The message names the line and the cause.
class RecordingError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct RecordedMessage {
  WallTime at;
  std::string_view topic;
  std::string_view payload;
  bool retained = false;
};

/// Reads what `mosquitto_sub` prints with `-F %j` or with `-F '%U %r %x %t'`, a line at a time.
class Recording {
 public:
  /// `file` must outlive this object. `name` is used in error messages.
  Recording(std::FILE* file, std::string name);
  ~Recording();

  /// None at the end. Its text is valid until the next call. Throws `RecordingError`.
  std::optional<RecordedMessage> next();

 private:
  struct Parser;

  std::optional<std::string_view> next_line();
  RecordedMessage read_json(std::string_view line);
  RecordedMessage read_hex(std::string_view line);
  [[noreturn]] void fail(std::string_view cause) const;

  std::FILE* file_;
  std::string name_;
  std::uint64_t line_number_ = 0;
  /// Bytes read from the file. Those before `start_` have already been returned as lines.
  std::string buffer_;
  std::size_t start_ = 0;
  std::string payload_;
  std::unique_ptr<Parser> parser_;
};

}  // namespace edgestate
