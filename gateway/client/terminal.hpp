#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace edgestate::client {

enum class Colour : std::uint8_t { plain, faint, green, yellow, red };

Colour colour_of_status(std::string_view status);

/// The text in colour if standard output is a terminal that wants it, and as it is otherwise.
std::string paint(std::string_view text, Colour colour);

/// Writes to standard output at once, so that a pipe sees each line as it happens.
void print(std::string_view text);

/// Such as "8s", "3m20s" or "14h".
std::string human_duration(double seconds);

struct Cell {
  /// Already safe for a terminal.
  std::string text;
  Colour colour = Colour::plain;
};

/// Prints the rows in aligned columns.
void print_table(const std::vector<std::vector<Cell>>& rows);

}  // namespace edgestate::client
