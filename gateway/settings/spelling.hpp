#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace edgestate {

/// `text` in double quotes, safe to print.
std::string in_quotes(std::string_view text);

/// The candidate that `word` is most likely a slip for, if any is close.
std::optional<std::string_view> nearest_spelling(std::string_view word,
                                                 std::span<const std::string_view> candidates);

/// The end of an error about `word`: its nearest spelling, or else all the candidates.
std::string suggest(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace edgestate
