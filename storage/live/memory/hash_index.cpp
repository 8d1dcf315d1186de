#include "storage/live/memory/hash_index.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace edgestate::live {

std::uint32_t hash_text(std::string_view text, std::uint64_t seed) {
  return static_cast<std::uint32_t>(XXH3_64bits_withSeed(text.data(), text.size(), seed));
}

}  // namespace edgestate::live
