#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gateway/settings/error.hpp"
#include "storage/live/time.hpp"

// Each of these reads a setting's text, or throws a `ConfigError` that names its origin.

namespace edgestate {

/// The index of the setting among `names`, in any letter case.
std::size_t to_index(const Setting& setting, std::span<const std::string_view> names);

template <typename T>
T to_choice(const Setting& setting, std::initializer_list<std::pair<std::string_view, T>> choices) {
  std::vector<std::string_view> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) {
    names.push_back(choice.first);
  }
  return std::data(choices)[to_index(setting, names)].second;
}

int to_integer(const Setting& setting, int least, int most);

/// `digits` is the part of `whole` that gives a port.
std::uint16_t to_port(std::string_view digits, const Setting& whole);

/// `keyword` is a word that the caller would have taken instead, for the error.
Duration to_duration(const Setting& setting, Duration least, std::string_view keyword = {});

std::uint64_t to_size(const Setting& setting, std::uint64_t least, std::uint64_t most);

/// Never repeats the text in an error.
std::string to_token(const Setting& setting);

inline constexpr std::size_t most_file_bytes = std::size_t{4} << 20;

/// The text of a file of at most `most_bytes`, without a byte order mark.
std::string read_text_file(const Setting& path, std::size_t most_bytes);

}  // namespace edgestate
