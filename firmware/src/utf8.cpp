#include "utf8.hpp"

namespace edgestate::device {
namespace {

unsigned continuation_count(std::uint32_t code_point) {
  if (code_point < 0x800) {
    return code_point < 0x80 ? 0 : 1;
  }
  return code_point < 0x10000 ? 2 : 3;
}

}  // namespace

bool is_utf8(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    const auto lead = static_cast<unsigned char>(text[at++]);
    if (lead < 0x80) {
      continue;
    }
    const unsigned count = 1U + (lead >= 0xE0) + (lead >= 0xF0);
    if (lead < 0xC0 || lead >= 0xF8 || text.size() - at < count) {
      return false;
    }
    std::uint32_t code_point = lead & (0x3FU >> count);
    for (unsigned taken = 0; taken < count; ++taken) {
      const auto byte = static_cast<unsigned char>(text[at++]);
      if ((byte & 0xC0) != 0x80) {
        return false;
      }
      code_point = code_point << 6 | (byte & 0x3FU);
    }
    const bool is_surrogate = code_point >= 0xD800 && code_point <= 0xDFFF;
    if (continuation_count(code_point) != count || is_surrogate || code_point > 0x10FFFF) {
      return false;
    }
  }
  return true;
}

void put_utf8(TextWriter& out, std::uint32_t code_point) {
  constexpr std::uint8_t lead_bits[] = {0x00, 0xC0, 0xE0, 0xF0};
  unsigned count = continuation_count(code_point);
  out.put(static_cast<char>(lead_bits[count] | code_point >> (6 * count)));
  while (count-- > 0) {
    out.put(static_cast<char>(0x80 | (code_point >> (6 * count) & 0x3F)));
  }
}

}  // namespace edgestate::device
