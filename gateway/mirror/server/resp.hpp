#pragma once

#include <array>
#include <charconv>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>

// Commands in the servers' wire format. hiredis can encode them too, but allocates for each.

namespace edgestate::mirror {

inline void append_length(std::string& out, char kind, std::size_t length) {
  std::array<char, 24> line{kind};
  char* end = std::to_chars(line.data() + 1, line.data() + line.size() - 2, length).ptr;
  *end++ = '\r';
  *end++ = '\n';
  out.append(line.data(), end - line.data());
}

inline void append_word(std::string& out, std::string_view word) {
  append_length(out, '$', word.size());
  out += word;
  out += "\r\n";
}

/// A command, or the start of one that `more_words` will follow.
inline void append_command(std::string& out, std::initializer_list<std::string_view> words,
                           std::size_t more_words = 0) {
  append_length(out, '*', words.size() + more_words);
  for (const std::string_view word : words) {
    append_word(out, word);
  }
}

}  // namespace edgestate::mirror
