#pragma once

#include <algorithm>
#include <cstring>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "gateway/core/text.hpp"

/// Small tests on ASCII text that do not depend on the locale.
namespace edgestate::decode {

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

constexpr bool is_lower(char c) {
  return c >= 'a' && c <= 'z';
}

constexpr char to_upper(char c) {
  return is_lower(c) ? static_cast<char>(c - 'a' + 'A') : c;
}

constexpr bool is_space(char c) {
  return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

inline bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

inline bool is_hex(std::string_view text) {
  return std::ranges::all_of(
      text, [](char c) { return is_digit(c) || (to_lower(c) >= 'a' && to_lower(c) <= 'f'); });
}

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) {
    text.remove_prefix(1);
  }
  while (!text.empty() && is_space(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

/// A chain of comparisons with constants, which compiles to less than a search of a list.
template <typename... Words>
bool is_one_of(std::string_view text, const Words&... words) {
  return ((text.size() == sizeof(words) - 1 &&
           std::memcmp(text.data(), words, sizeof(words) - 1) == 0) ||
          ...);
}

/// The text's place among the words, or their number if it is none of them.
template <typename... Words>
std::size_t index_among(std::string_view text, const Words&... words) {
  std::size_t index = 0;
  static_cast<void>(((is_one_of(text, words) || (++index, false)) || ...));
  return index;
}

/// Whether the text is one of these lower-case words, in any letter case.
inline bool spells(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [text](std::string_view word) {
    return std::ranges::equal(text, word, {}, to_lower);
  });
}

/// What C's printf and its relatives make of a failed measurement.
inline bool is_no_reading_word(std::string_view text) {
  if (text.starts_with('-') || text.starts_with('+')) {
    text.remove_prefix(1);
  }
  return spells(text, {"nan", "inf", "infinity"});
}

}  // namespace edgestate::decode
