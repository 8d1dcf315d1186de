#include "gateway/core/text.hpp"

#include <fmt/core.h>
#include <simdjson.h>
#include <utf8proc.h>

#include <cstdlib>
#include <memory>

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

// MQTT lets a broker refuse control characters, U+FDD0 to U+FDEF, and the last two code points of
// each plane. The text must be valid UTF-8.
bool has_refused_character(std::string_view text) {
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text.front());
    const int length = std::max(std::countl_one(lead), 1);
    char32_t point = lead & (0x7FU >> length);
    for (const char byte : text.substr(1, length - 1)) {
      point = point << 6 | (byte & 0x3F);
    }
    const bool is_noncharacter = (point >= 0xFDD0 && point <= 0xFDEF) || (point & 0xFFFE) == 0xFFFE;
    if (is_noncharacter || is_control(text.substr(0, length))) {
      return true;
    }
    text.remove_prefix(length);
  }
  return false;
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

bool is_topic_text(std::string_view text) {
  return is_valid_utf8(text) && !has_refused_character(text);
}

bool is_valid_filter(std::string_view filter) {
  // Far above any real topic, and within what Mosquitto takes.
  constexpr std::size_t most_bytes = 1024;
  constexpr std::ptrdiff_t most_levels = 128;
  if (filter.empty() || filter.size() > most_bytes || filter.starts_with("$share/") ||
      std::ranges::count(filter, '/') >= most_levels || !is_topic_text(filter)) {
    return false;
  }
  for (std::size_t at = 0; (at = filter.find_first_of("+#", at)) != std::string_view::npos; ++at) {
    const bool starts_level = at == 0 || filter[at - 1] == '/';
    const bool is_last = at + 1 == filter.size();
    const bool may_go_on = filter.substr(at).starts_with("+/");
    if (!starts_level || !(is_last || may_go_on)) {
      return false;
    }
  }
  return true;
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  std::ranges::transform(lowered, lowered.begin(), to_lower);
  return lowered;
}

std::string fold_case(std::string_view text) {
  utf8proc_uint8_t* folded = nullptr;
  const utf8proc_ssize_t length =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                   static_cast<utf8proc_ssize_t>(text.size()), &folded,
                   static_cast<utf8proc_option_t>(UTF8PROC_CASEFOLD | UTF8PROC_COMPOSE));
  const std::unique_ptr<void, void (*)(void*)> owner(folded, std::free);
  return length < 0 ? std::string(text) : std::string(folded, folded + length);
}

std::string_view version() {
  return EDGESTATE_VERSION;
}

}  // namespace edgestate
