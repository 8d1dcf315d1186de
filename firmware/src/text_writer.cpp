#include "edgestate/device/text_writer.hpp"

namespace edgestate::device {

void TextWriter::put(char character) {
  if (size_ < buffer_.size) {
    buffer_.data[size_] = character;
  }
  ++size_;
}

void TextWriter::put(std::string_view text) {
  for (const char character : text) {
    put(character);
  }
}

void TextWriter::put_quoted(std::string_view text) {
  put('"');
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    if (byte < ' ') {
      put(byte < 0x10 ? "\\u000" : "\\u001");
      put("0123456789abcdef"[byte & 0xF]);
      continue;
    }
    if (character == '"' || character == '\\') {
      put('\\');
    }
    put(character);
  }
  put('"');
}

void TextWriter::put_decimal(std::int64_t scaled, unsigned decimals) {
  auto rest = static_cast<std::uint64_t>(scaled);
  if (scaled < 0) {
    put('-');
    rest = 0 - rest;
  }
  while (decimals > 0 && rest % 10 == 0) {
    rest /= 10;
    --decimals;
  }
  std::uint64_t place = 1;
  unsigned digits_after = 0;
  while (rest / place >= 10 || digits_after < decimals) {
    place *= 10;
    ++digits_after;
  }
  for (; place > 0; place /= 10, --digits_after) {
    put(static_cast<char>('0' + rest / place % 10));
    if (decimals > 0 && digits_after == decimals) {
      put('.');
    }
  }
}

}  // namespace edgestate::device
