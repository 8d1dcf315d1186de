#include "gateway/core/escaping.hpp"

#include <algorithm>
#include <array>

namespace edgestate {
namespace {

/// The length of the control character that starts the text, or 0. Its last byte is its code point.
std::size_t control_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text.front());
  if (first == 0xC2 && text.size() > 1 && static_cast<unsigned char>(text[1]) < 0xA0) {
    return 2;
  }
  return first < 0x20 || first == 0x7F ? 1 : 0;
}

/// Writes each control character that is not white space as `prefix` and two hex digits.
std::string escape_controls(std::string_view text, std::string_view prefix) {
  constexpr std::string_view hex = "0123456789abcdef";
  constexpr std::string_view white_space = "\t\n\r";
  std::string out;
  while (!text.empty()) {
    const std::size_t length = control_length(text);
    if (length == 0 || white_space.find(text.front()) != std::string_view::npos) {
      out += text.front();
      text.remove_prefix(1);
      continue;
    }
    const auto code = static_cast<unsigned char>(text[length - 1]);
    out += prefix;
    out += hex[code >> 4];
    out += hex[code & 15];
    text.remove_prefix(length);
  }
  return out;
}

bool starts_formula(std::string_view text) {
  // East Asian spreadsheets also take the full-width forms.
  static constexpr std::array<std::string_view, 8> signs{"=",      "+",      "-",      "@",
                                                         "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"};
  text.remove_prefix(std::min(text.find_first_not_of(" \""), text.size()));
  return std::ranges::any_of(signs, [&](std::string_view sign) { return text.starts_with(sign); });
}

}  // namespace

std::string csv_text_cell(std::string_view text) {
  // A spreadsheet that expects semicolons or tabs starts a new cell at these, quoted or not.
  constexpr std::string_view other_separators = ";\t\n\r";
  const std::string plain = escape_controls(text, "\\x");
  std::string cell = plain.starts_with('\t') || plain.starts_with('\r') ? "'" : "";
  bool may_start_cell = true;
  for (std::string_view rest = plain; !rest.empty(); rest.remove_prefix(1)) {
    if (may_start_cell && starts_formula(rest)) {
      cell += '\'';
    }
    cell.append(rest.front() == '"' ? 2 : 1, rest.front());
    may_start_cell = other_separators.find(rest.front()) != std::string_view::npos;
  }
  return cell.find_first_of(",\";\t\n\r") == std::string::npos ? cell : '"' + cell + '"';
}

std::string json_without_controls(std::string_view json) {
  return escape_controls(json, "\\u00");
}

}  // namespace edgestate
