#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace edgestate::bench {

/// Arguments of the form name=value. Only the benchmark's scripts call these tools.
class Arguments {
 public:
  Arguments(int count, char** words) {
    for (int i = 1; i < count; ++i) {
      const std::string_view word = words[i];
      const std::size_t equals = word.find('=');
      values_.emplace(word.substr(0, equals), word.substr(equals + 1));
    }
  }

  std::string text(const std::string& name, const std::string& fallback) const {
    return values_.contains(name) ? values_.at(name) : fallback;
  }

  std::uint64_t number(const std::string& name, std::uint64_t fallback) const {
    return values_.contains(name) ? std::stoull(values_.at(name)) : fallback;
  }

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace edgestate::bench
