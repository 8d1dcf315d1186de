#include "gateway/core/text.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <bit>

namespace edgestate {
namespace {

bool is_control(std::string_view character) {
  const auto first = static_cast<unsigned char>(character.front());
  const auto last = static_cast<unsigned char>(character.back());
  // U+0080 to U+009F start escape sequences in some terminals.
  return first < 0x20 || first == 0x7F || (first == 0xC2 && last < 0xA0);
}

}  // namespace

bool is_valid_utf8(std::string_view bytes) {
  return simdjson::validate_utf8(bytes.data(), bytes.size());
}

std::string printable(std::string_view bytes, std::size_t most_bytes) {
  std::string text;
  std::size_t position = 0;
  while (position < std::min(bytes.size(), most_bytes)) {
    const auto first = static_cast<unsigned char>(bytes[position]);
    const std::string_view character = bytes.substr(position, std::max(1, std::countl_one(first)));
    if (is_valid_utf8(character) && !is_control(character)) {
      text += character;
      position += character.size();
    } else {
      text += fmt::format("\\x{:02x}", first);
      ++position;
    }
  }
  if (position < bytes.size()) {
    text += "…";
  }
  return text;
}

std::string_view version() {
  return EDGESTATE_VERSION;
}

}  // namespace edgestate
