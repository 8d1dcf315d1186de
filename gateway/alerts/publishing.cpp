#include "gateway/alerts/publishing.hpp"

#include <cctype>

#include <fmt/core.h>

#include "gateway/core/text.hpp"

namespace edgestate::alerts {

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
  const bool plain = name.find_first_of("+#/%") == std::string_view::npos && is_topic_text(name);
  return plain ? std::string(name) : escape_bytes(name, '%');
}

}  // namespace edgestate::alerts
