#include "gateway/settings/syntax_advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gateway/core/text.hpp"
#include "gateway/settings/spelling.hpp"

namespace edgestate {
namespace {

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

bool has_any(std::string_view line, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [line](std::string_view part) { return line.find(part) != std::string_view::npos; });
}

std::string_view likely_fix(std::string_view line) {
  if (has_any(line, {"“", "”", "„", "‘", "’"})) {
    return "use straight quotes, not curly ones";
  }
  if (has_any(line, {"\u00a0"})) {
    return "replace the no-break space with a plain one";
  }
  if (line.starts_with("```")) {
    return "remove the lines that start with ```, which are Markdown";
  }
  const std::size_t equals = line.find('=');
  if (equals == std::string_view::npos) {
    return has_any(line, {"[", "]", "\""}) ? "" : "write key = value, or # before a comment";
  }
  const std::string_view value = line.substr(equals + 1);
  if (!has_any(value, {"\"", "'", "{"})) {
    return "text goes in double quotes, and true and false are in lower case";
  }
  return has_any(value, {"\\"}) ? "text with a backslash goes in single quotes" : "";
}

}  // namespace

std::optional<TextFault> find_text_fault(std::string_view text) {
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    // The parser would name the line where its block of input began.
    if (!is_valid_utf8(line) || line.find('\0') != std::string_view::npos) {
      return TextFault{number, "this is not UTF-8 text; save the file as UTF-8"};
    }
    if (const std::size_t cr = line.find('\r'); cr != line.npos && cr + 1 != line.size()) {
      return TextFault{number, "a line ends in CR alone; save the file with LF or CRLF line ends"};
    }
  }
  return std::nullopt;
}

std::string syntax_advice(std::string_view text, std::size_t line, std::string_view complaint) {
  std::string_view written;
  for (std::size_t number = 1; number <= line && !text.empty(); ++number) {
    written = take_line(text);
  }
  std::string advice = "not valid TOML";
  // The parser's complaint quotes the text, so it is left out where the line may hold a secret.
  if (!has_any(lower_case(written), {"pass", "token", "@"})) {
    advice += fmt::format(" ({})", printable(complaint));
  }
  if (const std::string_view fix = likely_fix(written); !fix.empty()) {
    advice += fmt::format("; {}", fix);
  }
  return advice;
}

}  // namespace edgestate
