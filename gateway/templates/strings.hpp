#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// Python counts a string in characters, where UTF-8 has bytes.
namespace edgestate::templates {

inline constexpr std::string_view whitespace = " \t\n\r\v\f\x1c\x1d\x1e\x1f";

std::string_view strip_left(std::string_view text);
std::string_view strip_right(std::string_view text);
std::string_view strip(std::string_view text);

/// Takes the first character off a text that is not empty.
std::string_view take_character(std::string_view& text);
std::size_t count_characters(std::string_view text);
std::string_view first_characters(std::string_view text, std::uint64_t count);
char32_t code_of(std::string_view character);
void append_character(std::string& out, char32_t code);

/// As `string_view::find`, but in linear time whatever the texts.
std::size_t find_text(std::string_view text, std::string_view wanted);

/// Changes the letters of ASCII and Latin-1, and the basic ones of Greek and Cyrillic.
std::string with_case(std::string_view text, bool upper);

/// What Python's `float` and `int` read.
std::optional<double> read_real(std::string_view text);
std::optional<std::int64_t> read_integer(std::string_view text, int base);

}  // namespace edgestate::templates
