#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace edgestate {

/// A bad setting. The message is one line: where it was given, the cause and the fix.
class ConfigError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A setting's text, from the file, a variable or a flag.
struct Setting {
  std::string text;
  /// Where it was given, to start an error with: "--listen" or "edgestate.toml:7: http.listen".
  std::string origin;

  [[noreturn]] void fail(std::string_view cause) const {
    throw ConfigError(origin + ": " + std::string(cause));
  }
};

}  // namespace edgestate
