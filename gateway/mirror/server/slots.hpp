#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "gateway/mirror/mirror_options.hpp"

namespace edgestate::mirror {

inline constexpr std::size_t slot_count = 16384;

/// The cluster slot of a key. As on the server, only what is in its first braces counts, if
/// anything is.
std::size_t slot_of(std::string_view key);

/// A cluster node's word that a key is elsewhere: for good (MOVED), or this once (ASK).
struct Redirect {
  bool is_permanent = false;
  std::size_t slot = 0;
  ServerAddress to;
};

/// None if the error is of another kind. A redirect with no host means that of its sender, `from`.
std::optional<Redirect> parse_redirect(std::string_view error, const ServerAddress& from);

}  // namespace edgestate::mirror
