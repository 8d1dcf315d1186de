#include "gateway/settings/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "gateway/core/numbers.hpp"
#include "gateway/core/text.hpp"
#include "gateway/settings/spelling.hpp"
#include "gateway/units/units.hpp"

namespace edgestate {

std::size_t to_index(const Setting& setting, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, lower_case(setting.text));
  if (found == names.end()) {
    setting.fail(
        fmt::format("unknown value {}; {}", in_quotes(setting.text), suggest(setting.text, names)));
  }
  return static_cast<std::size_t>(found - names.begin());
}

int to_integer(const Setting& setting, int least, int most) {
  const std::optional<int> number = parse_number<int>(setting.text);
  if (!number || *number < least || *number > most) {
    setting.fail(fmt::format("{} is not a whole number from {} to {}", in_quotes(setting.text),
                             least, most));
  }
  return *number;
}

std::uint16_t to_port(std::string_view digits, const Setting& whole) {
  const Setting port{std::string(digits), whole.origin + ": the port"};
  return static_cast<std::uint16_t>(to_integer(port, 1, 65535));
}

Duration to_duration(const Setting& setting, Duration least, std::string_view keyword) {
  const auto length = parse_duration(setting.text);
  if (!length) {
    const std::string or_keyword = keyword.empty() ? "" : fmt::format(", or \"{}\"", keyword);
    setting.fail(fmt::format("{} is not {}{}", in_quotes(setting.text), a_duration, or_keyword));
  }
  if (*length < least) {
    setting.fail(fmt::format("{} is too short; the least is {}", in_quotes(setting.text),
                             format_duration(least)));
  }
  return *length;
}

std::uint64_t to_size(const Setting& setting, std::uint64_t least, std::uint64_t most) {
  const auto bytes = parse_size(setting.text);
  if (!bytes) {
    setting.fail(fmt::format("{} is not {}", in_quotes(setting.text), a_size));
  }
  if (*bytes < least) {
    setting.fail(
        fmt::format("{} bytes is too little; the least is {}", *bytes, format_size(least)));
  }
  if (*bytes > most) {
    setting.fail(
        fmt::format("{} is too much; the most is {}", in_quotes(setting.text), format_size(most)));
  }
  return *bytes;
}

std::string to_token(const Setting& setting) {
  const std::string& token = setting.text;
  if (token.empty()) {
    setting.fail("the token is empty; give one, or leave the setting out");
  }
  const bool has_control = std::ranges::any_of(token, [](unsigned char c) { return c < ' '; });
  if (has_control || token.front() == ' ' || token.back() == ' ') {
    setting.fail("a token must be one line with no space at either end, to fit in an HTTP header");
  }
  return token;
}

std::string read_text_file(const Setting& path, std::size_t most_bytes) {
  const std::string name = printable(path.text);
  std::ifstream file(path.text, std::ios::binary);
  std::string text;
  for (char block[4096]; file && text.size() <= most_bytes;) {
    file.read(block, sizeof block);
    text.append(block, static_cast<std::size_t>(file.gcount()));
  }
  if (text.size() > most_bytes) {
    path.fail(fmt::format("{} is larger than {}", name, format_size(most_bytes)));
  }
  if (!file.eof()) {
    path.fail(fmt::format("cannot read {}: {}", name, std::generic_category().message(errno)));
  }
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  return text.starts_with(byte_order_mark) ? text.substr(byte_order_mark.size()) : text;
}

}  // namespace edgestate
