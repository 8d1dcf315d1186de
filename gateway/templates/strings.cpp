#include "gateway/templates/strings.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>

namespace edgestate::templates {
namespace {

struct Capitals {
  char32_t first;
  char32_t last;
  char32_t to_small;
};

constexpr Capitals capitals[] = {{U'A', U'Z', 32}, {U'À', U'Ö', 32}, {U'Ø', U'Þ', 32},
                                 {U'Α', U'Ρ', 32}, {U'Σ', U'Ω', 32}, {U'Ѐ', U'Џ', 80},
                                 {U'А', U'Я', 32}};

bool is_whitespace(char byte) {
  return static_cast<unsigned char>(byte) <= ' ' && whitespace.find(byte) != whitespace.npos;
}

bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

/// Takes a sign off the text, and says whether it was a minus.
bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative || text.starts_with('+') ? 1 : 0);
  return negative;
}

}  // namespace

std::string_view strip_left(std::string_view text) {
  while (!text.empty() && is_whitespace(text.front())) {
    text.remove_prefix(1);
  }
  return text;
}

std::string_view strip_right(std::string_view text) {
  while (!text.empty() && is_whitespace(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

std::string_view strip(std::string_view text) {
  return strip_left(strip_right(text));
}

std::string_view take_character(std::string_view& text) {
  std::size_t length = 1;
  while (length < text.size() && continues_character(text[length])) {
    ++length;
  }
  const std::string_view character = text.substr(0, length);
  text.remove_prefix(length);
  return character;
}

std::size_t count_characters(std::string_view text) {
  return text.size() - std::ranges::count_if(text, continues_character);
}

std::string_view first_characters(std::string_view text, std::uint64_t count) {
  std::string_view rest = text;
  for (; count > 0 && !rest.empty(); --count) {
    take_character(rest);
  }
  return text.substr(0, text.size() - rest.size());
}

char32_t code_of(std::string_view character) {
  char32_t code = static_cast<unsigned char>(character[0]);
  if (character.size() > 1) {
    code &= 0x7FU >> std::min<std::size_t>(character.size(), 4);
  }
  for (const char byte : character.substr(1)) {
    code = code << 6 | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  return code;
}

void append_character(std::string& out, char32_t code) {
  if (code < 0x80) {
    out += static_cast<char>(code);
    return;
  }
  int more = 1 + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  out += static_cast<char>(0xFF80U >> more | code >> (6 * more));
  while (more-- > 0) {
    out += static_cast<char>(0x80U | (code >> (6 * more) & 0x3FU));
  }
}

std::size_t find_text(std::string_view text, std::string_view wanted) {
  if (wanted.empty() || text.empty()) {
    return text.find(wanted);
  }
  const void* found = memmem(text.data(), text.size(), wanted.data(), wanted.size());
  return found != nullptr ? static_cast<const char*>(found) - text.data() : text.npos;
}

std::string with_case(std::string_view text, bool upper) {
  std::string out;
  while (!text.empty()) {
    char32_t code = code_of(take_character(text));
    for (const Capitals& range : capitals) {
      const char32_t capital = upper ? code - range.to_small : code;
      if (capital >= range.first && capital <= range.last) {
        code = upper ? capital : capital + range.to_small;
        break;
      }
    }
    append_character(out, code);
  }
  return out;
}

std::optional<double> read_real(std::string_view text) {
  text = strip(text);
  const bool negative = take_sign(text);
  double number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  // from_chars also takes a second sign, and "nan(...)".
  if (stop != end || text.empty() || text.starts_with('-') || text.ends_with(')')) {
    return std::nullopt;
  }
  if (error == std::errc::result_out_of_range) {
    number = std::strtod(std::string(text).c_str(), nullptr);
  }
  return negative ? -number : number;
}

std::optional<std::int64_t> read_integer(std::string_view text, int base) {
  text = strip(text);
  const bool negative = take_sign(text);
  const std::string prefix = with_case(first_characters(text, 2), false);
  if ((base == 16 && prefix == "0x") || (base == 8 && prefix == "0o") ||
      (base == 2 && prefix == "0b")) {
    text.remove_prefix(2);
  }
  std::int64_t number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number, base);
  if (error != std::errc{} || stop != end || text.starts_with('-')) {
    return std::nullopt;
  }
  return negative ? -number : number;
}

}  // namespace edgestate::templates
