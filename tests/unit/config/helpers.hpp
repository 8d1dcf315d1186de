#pragma once

#include <doctest/doctest.h>

#include <string>
#include <string_view>

#include "gateway/config/load.hpp"

namespace edgestate::testing {

inline Config parse(std::string_view text, const Overrides& overrides = {}) {
  return parse_config(text, "site/e.toml", overrides);
}

/// The error, or "accepted".
inline std::string error_of(std::string_view text, const Overrides& overrides = {}) {
  try {
    parse(text, overrides);
  } catch (const ConfigError& error) {
    return error.what();
  }
  return "accepted";
}

inline void check_error(const std::string& text, int line, const std::string& part) {
  const std::string error = error_of(text);
  CAPTURE(text);
  CAPTURE(error);
  CHECK(error.starts_with("site/e.toml:" + std::to_string(line) + ": "));
  CHECK(error.find(part) != std::string::npos);
  CHECK(error.find('\n') == std::string::npos);
}

}  // namespace edgestate::testing
