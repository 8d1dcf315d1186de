#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace edgestate {

bool is_valid_utf8(std::string_view bytes);

/// Any bytes as one line of valid UTF-8 that is safe in a log or a terminal: control characters and
/// invalid bytes become \xNN. Input past `most_bytes` is replaced by an ellipsis.
std::string printable(std::string_view bytes, std::size_t most_bytes = 256);

/// Whether a topic may hold this text. A broker hangs up on a client that sends any other.
bool is_topic_text(std::string_view text);

/// Whether every broker takes this filter. A shared subscription does not count as valid.
bool is_valid_filter(std::string_view filter);

constexpr char to_lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

/// Lowers ASCII letters only.
std::string lower_case(std::string_view text);

/// The text in a form that is the same for any letter case of any script, for comparing. Bytes that
/// are not UTF-8 come back as they are.
std::string fold_case(std::string_view text);

/// The program's version, such as "0.1.0".
std::string_view version();

}  // namespace edgestate
