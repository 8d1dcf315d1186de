#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace edgestate {

struct TextFault {
  std::size_t line = 0;
  std::string cause;
};

/// Finds bad encodings and line ends, which the TOML parser would report at the wrong place.
std::optional<TextFault> find_text_fault(std::string_view text);

/// Words the parser's complaint about a line, with the likely fix and without any secret on it.
std::string syntax_advice(std::string_view text, std::size_t line, std::string_view complaint);

}  // namespace edgestate
