#include "gateway/alerts/publishing.hpp"

#include <algorithm>
#include <bit>
#include <cctype>

#include <fmt/core.h>

#include "gateway/core/text.hpp"
#include "storage/live/value.hpp"

namespace edgestate::alerts {
namespace {

// MQTT lets a broker refuse U+FDD0 to U+FDEF, and the last two code points of each plane.
bool has_noncharacter(std::string_view text) {
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text.front());
    const int length = std::max(std::countl_one(lead), 1);
    char32_t point = lead & (0x7FU >> length);
    for (const char byte : text.substr(1, length - 1)) {
      point = point << 6 | (byte & 0x3F);
    }
    if ((point >= 0xFDD0 && point <= 0xFDEF) || (point & 0xFFFE) == 0xFFFE) {
      return true;
    }
    text.remove_prefix(length);
  }
  return false;
}

}  // namespace

std::string json_text(std::string_view text) {
  std::string json;
  append_json_string(json, text);
  return json;
}

std::string escape_bytes(std::string_view text, char mark) {
  std::string escaped;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (std::isalnum(byte) != 0 || letter == '-') {
      escaped += letter;
    } else {
      escaped += fmt::format("{}{:02X}", mark, byte);
    }
  }
  return escaped;
}

std::string topic_level(std::string_view name) {
  const bool plain = name.find_first_of("+#/%") == std::string_view::npos &&
                     printable(name) == name && !has_noncharacter(name);
  return plain ? std::string(name) : escape_bytes(name, '%');
}

}  // namespace edgestate::alerts
