#include "storage/live/value.hpp"

#include <array>
#include <charconv>

namespace edgestate {
namespace {

struct JsonAppender {
  std::string& out;

  void operator()(bool flag) const { out += flag ? "true" : "false"; }
  void operator()(std::string_view text) const { append_json_string(out, text); }
  void operator()(JsonArray array) const { out += array.json; }

  template <typename Number>
  void operator()(Number number) const {
    std::array<char, 32> buffer{};
    const char* end = std::to_chars(buffer.begin(), buffer.end(), number).ptr;
    const std::string_view digits(buffer.data(), end);
    out += digits;
    if (std::is_floating_point_v<Number> && digits.find_first_of(".e") == std::string_view::npos) {
      out += ".0";
    }
  }
};

void append_escape(std::string& out, unsigned char byte) {
  constexpr std::string_view hex = "0123456789abcdef";
  out += '\\';
  if (byte == '"' || byte == '\\') {
    out += static_cast<char>(byte);
  } else if (byte == '\n') {
    out += 'n';
  } else {
    out += "u00";
    out += hex[byte >> 4];
    out += hex[byte & 15];
  }
}

}  // namespace

void append_json(std::string& out, const Value& value) {
  std::visit(JsonAppender{out}, value);
}

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  std::size_t copied = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (byte < 0x20 || byte == '"' || byte == '\\') {
      out += text.substr(copied, i - copied);
      append_escape(out, byte);
      copied = i + 1;
    }
  }
  out += text.substr(copied);
  out += '"';
}

}  // namespace edgestate
