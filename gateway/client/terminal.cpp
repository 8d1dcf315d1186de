#include "gateway/client/terminal.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "gateway/client/failure.hpp"

namespace edgestate::client {
namespace {

/// A longer cell sticks out, so that one odd id does not push every row across the screen.
constexpr std::size_t widest_column = 48;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool wants_colour() {
  return isatty(STDOUT_FILENO) == 1 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

/// Columns on the screen, which fmt works out when it pads. No text has more columns than bytes.
std::size_t width_of(std::string_view text) {
  const std::size_t room = text.size() + 1;
  const std::size_t padding = fmt::formatted_size("{:<{}}", text, room) - text.size();
  return room - padding;
}

}  // namespace

Colour colour_of_status(std::string_view status) {
  if (status == "online") {
    return Colour::green;
  }
  return status == "silent" ? Colour::yellow : Colour::red;
}

std::string paint(std::string_view text, Colour colour) {
  static const bool enabled = wants_colour();
  constexpr std::array codes{0, 2, 32, 33, 31};
  if (!enabled || colour == Colour::plain) {
    return std::string(text);
  }
  return fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(colour)), text);
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Failure(Exit::output_failed,
                  "cannot write the output: " + std::generic_category().message(errno));
  }
}

std::string human_duration(double seconds) {
  struct Unit {
    char letter;
    std::int64_t seconds;
  };
  constexpr std::array<Unit, 4> units{{{'d', 86400}, {'h', 3600}, {'m', 60}, {'s', 1}}};
  const auto length = static_cast<std::int64_t>(std::clamp(seconds, 0.0, 1e15));
  for (std::size_t i = 0; i + 1 < units.size(); ++i) {
    const std::int64_t whole = length / units[i].seconds;
    const std::int64_t rest = length % units[i].seconds / units[i + 1].seconds;
    if (whole >= 10 || (whole > 0 && rest == 0)) {
      return fmt::format("{}{}", whole, units[i].letter);
    }
    if (whole > 0) {
      return fmt::format("{}{}{}{}", whole, units[i].letter, rest, units[i + 1].letter);
    }
  }
  return fmt::format("{}s", length);
}

void print_table(const std::vector<std::vector<Cell>>& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::size_t width = width_of(row[column].text);
      widths[column] = std::max(widths[column], width <= widest_column ? width : 0);
    }
  }
  std::string out;
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const Cell& cell = row[column];
      out += paint(cell.text, cell.colour);
      out.append(widths[column] - std::min(widths[column], width_of(cell.text)) + 2, ' ');
    }
    out.erase(out.find_last_not_of(' ') + 1);
    out += '\n';
  }
  print(out);
}

}  // namespace edgestate::client
