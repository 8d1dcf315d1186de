#pragma once

#include <string_view>

namespace edgestate::device {

/// Reads text a character at a time. Past the end it reads NULs.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.empty(); }
  const char* position() const { return rest_.data(); }
  char peek() const { return at_end() ? '\0' : rest_.front(); }

  char next() {
    const char character = peek();
    rest_.remove_prefix(at_end() ? 0 : 1);
    return character;
  }

  bool take(char expected) {
    const bool found = !at_end() && peek() == expected;
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }

 private:
  std::string_view rest_;
};

}  // namespace edgestate::device
