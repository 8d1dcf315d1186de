#include "gateway/replay/recording.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <cerrno>
#include <charconv>
#include <cstring>
#include <utility>

#include "gateway/decode/timestamp.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate {
namespace {

// Twice the largest packet that the gateway takes, as hex doubles it.
constexpr std::size_t longest_line = std::size_t{64} << 20;
constexpr std::size_t read_size = std::size_t{64} << 10;

/// Mosquitto writes local time with its offset, and some versions put a "Z" before that.
std::optional<WallTime> parse_stamp(std::string_view text) {
  const std::size_t zulu = text.find('Z');
  if (zulu == std::string_view::npos || zulu + 1 == text.size()) {
    return decode::parse_date_time(text);
  }
  return decode::parse_date_time(std::string(text).erase(zulu, 1));
}

bool is_plausible(WallTime at) {
  using namespace std::chrono;
  return at >= WallTime{} && at < sys_days{year{2500} / 1 / 1};
}

/// Takes the text up to the first space off the line, with that space.
std::optional<std::string_view> take_column(std::string_view& line) {
  const std::size_t space = line.find(' ');
  if (space == std::string_view::npos) {
    return std::nullopt;
  }
  return std::exchange(line, line.substr(space + 1)).substr(0, space);
}

}  // namespace

struct Recording::Parser {
  simdjson::dom::parser json;
};

Recording::Recording(std::FILE* file, std::string name)
    : file_(file), name_(std::move(name)), parser_(std::make_unique<Parser>()) {}

Recording::~Recording() = default;

void Recording::fail(std::string_view cause) const {
  throw RecordingError(fmt::format("{}, line {}: {}", name_, line_number_, cause));
}

std::optional<std::string_view> Recording::next_line() {
  ++line_number_;
  std::size_t end = buffer_.find('\n', start_);
  while (end == std::string::npos) {
    buffer_.erase(0, std::exchange(start_, 0));
    const std::size_t held = buffer_.size();
    if (held > longest_line) {
      fail("the line is longer than 64 MiB");
    }
    buffer_.resize(held + read_size);
    buffer_.resize(held + std::fread(buffer_.data() + held, 1, read_size, file_));
    if (std::ferror(file_) != 0) {
      fail(std::strerror(errno));
    }
    if (buffer_.empty()) {
      return std::nullopt;
    }
    if (buffer_.size() == held) {
      buffer_ += '\n';
    }
    end = buffer_.find('\n', held);
  }
  const std::size_t begin = std::exchange(start_, end + 1);
  return std::string_view(buffer_).substr(begin, end - begin);
}

std::optional<RecordedMessage> Recording::next() {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  while (std::optional<std::string_view> line = next_line()) {
    line->remove_prefix(line->starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
    line->remove_suffix(line->ends_with('\r') ? 1 : 0);
    if (const std::string_view text = decode::trim(*line); !text.empty()) {
      const RecordedMessage message = text.starts_with('{') ? read_json(text) : read_hex(*line);
      if (!is_plausible(message.at)) {
        fail("its time is not between the years 1970 and 2500");
      }
      return message;
    }
  }
  return std::nullopt;
}

RecordedMessage Recording::read_json(std::string_view line) {
  simdjson::dom::object object;
  if (const auto error = parser_->json.parse(line.data(), line.size()).get(object)) {
    fail(error == simdjson::UTF8_ERROR
             ? "it is not UTF-8; to keep binary payloads, record with -F '%U %r %x %t'"
             : "it is not valid JSON: it is malformed or cut short");
  }
  RecordedMessage message;
  std::optional<WallTime> at;
  for (const auto [key, value] : object) {
    if (key == "tst" && value.is_string()) {
      at = parse_stamp(value.get_string().value_unsafe());
    } else if (key == "tst" && value.is_number()) {
      at = decode::from_unix_seconds(value.get_double().value_unsafe());
    } else if (key == "topic" && value.is_string()) {
      message.topic = value.get_string().value_unsafe();
    } else if (key == "retain") {
      message.retained = value.is_bool() ? bool(value) : value.is_number() && double(value) != 0;
    } else if (key == "payload" && value.is_string()) {
      message.payload = value.get_string().value_unsafe();
    } else if (key == "payload" && !value.is_null()) {
      // As -F %J prints it.
      payload_ = simdjson::minify(value);
      message.payload = payload_;
    }
  }
  if (!at) {
    fail(R"(it has no "tst" with a date, a time and a zone, as -F %j prints it)");
  }
  if (message.topic.empty()) {
    fail(R"(it has no "topic")");
  }
  message.at = *at;
  return message;
}

RecordedMessage Recording::read_hex(std::string_view line) {
  const auto time = take_column(line);
  const auto retained = take_column(line);
  const auto hex = take_column(line);
  const std::optional<double> seconds = decode::parse_unix_number(time.value_or(""));
  if (!seconds || !hex || (retained != "0" && retained != "1") || line.empty()) {
    fail("it is not what mosquitto_sub prints with -F %j or -F '%U %r %x %t'");
  }
  if (hex->size() % 2 != 0 || !decode::is_hex(*hex)) {
    fail("its payload is not pairs of hex digits");
  }
  payload_.clear();
  for (std::size_t at = 0; at < hex->size(); at += 2) {
    unsigned byte = 0;
    std::from_chars(hex->data() + at, hex->data() + at + 2, byte, 16);
    payload_ += static_cast<char>(byte);
  }
  return {decode::from_unix_seconds(*seconds), line, payload_, retained == "1"};
}

}  // namespace edgestate
