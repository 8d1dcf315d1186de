#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

// Values and names are mostly a few bytes long, and a call of memcpy or memcmp costs more than the
// work. A word from each end, overlapping in the middle, covers any length up to two words.

namespace edgestate::live {

template <typename T>
T read_unaligned(const char* in) {
  static_assert(std::is_trivially_copyable_v<T>);
  T item;
  std::memcpy(static_cast<void*>(&item), in, sizeof item);
  return item;
}

template <typename T>
char* write_unaligned(char* out, const T& item) {
  std::memcpy(out, &item, sizeof item);
  return out + sizeof item;
}

/// Returns the end of the copy. The text is not empty.
inline char* copy_short(char* out, std::string_view text) {
  const std::size_t size = text.size();
  if (size < 4) {
    out[0] = text[0];
    out[size / 2] = text[size / 2];
    out[size - 1] = text[size - 1];
  } else if (size <= 8) {
    std::memcpy(out, text.data(), 4);
    std::memcpy(out + size - 4, text.data() + size - 4, 4);
  } else {
    std::memcpy(out, text.data(), size);
  }
  return out + size;
}

template <typename Word>
bool same_ends(std::string_view a, std::string_view b) {
  const std::size_t last = a.size() - sizeof(Word);
  return read_unaligned<Word>(a.data()) == read_unaligned<Word>(b.data()) &&
         read_unaligned<Word>(a.data() + last) == read_unaligned<Word>(b.data() + last);
}

inline bool same_short(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) {
    return false;
  }
  if (a.size() < 4 || a.size() > 16) {
    return a == b;
  }
  return a.size() < 8 ? same_ends<std::uint32_t>(a, b) : same_ends<std::uint64_t>(a, b);
}

}  // namespace edgestate::live
