#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace edgestate::live {

using BlockId = std::uint32_t;

/// The place of a cell: its offset in the pool, in units of 8 bytes.
using Ref = std::uint32_t;
inline constexpr Ref no_ref = 0xFFFFFFFF;

inline constexpr std::size_t block_bytes = 4096;
/// What the cap charges for a block: itself, and its entry in its owner's list of blocks.
inline constexpr std::size_t block_cost = block_bytes + 16;

/// The store's memory. Records, names, indexes and queues all live in blocks of one size, so a
/// block that one of them gives back fits any other, and the process cannot grow by fragmentation.
class BlockPool {
 public:
  BlockPool() = default;
  ~BlockPool();
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;

  /// The lowest free block. Throws `std::bad_alloc`.
  BlockId take();
  void give_back(BlockId block) noexcept;
  /// Returns free memory to the system, once there is enough to be worth the calls.
  void trim() noexcept;

  std::size_t blocks_in_use() const { return in_use_; }

  static Ref ref_of(BlockId block, std::size_t offset) {
    return static_cast<Ref>(block * refs_per_block + offset / ref_bytes);
  }
  char* address(Ref ref) const {
    return bases_[ref / refs_per_chunk] + ref % refs_per_chunk * ref_bytes;
  }
  /// Prefetches four cache lines, which cover a typical record.
  void prefetch(Ref ref) const {
    constexpr std::size_t cache_line = 64;
    for (std::size_t line = 0; line < 4; ++line) {
      __builtin_prefetch(address(ref) + line * cache_line);
    }
  }
  template <typename T>
  T* block_as(BlockId block) const {
    return reinterpret_cast<T*>(address(ref_of(block, 0)));
  }

 private:
  static constexpr std::size_t ref_bytes = 8;
  static constexpr std::size_t blocks_per_chunk = 256;
  static constexpr std::size_t chunk_bytes = blocks_per_chunk * block_bytes;
  static constexpr std::size_t refs_per_block = block_bytes / ref_bytes;
  static constexpr std::size_t refs_per_chunk = chunk_bytes / ref_bytes;

  /// One mapping from the system.
  struct Chunk {
    std::bitset<blocks_per_chunk> used;
    std::bitset<blocks_per_chunk> resident;
  };

  void add_chunk();
  void trim_chunk(std::size_t chunk, std::size_t blocks_per_page) noexcept;

  std::vector<char*> bases_;
  std::vector<Chunk> chunks_;
  std::size_t lowest_free_ = 0;  // no block below this is free
  std::size_t in_use_ = 0;
  std::size_t peak_since_trim_ = 0;
};

/// Frees a block list's spare capacity, so that it stays within the 16 bytes a block that
/// `block_cost` charges for it.
template <typename T>
void shrink_if_sparse(std::vector<T>& list) {
  if (list.size() * 4 < list.capacity()) {
    list.shrink_to_fit();
  }
}

}  // namespace edgestate::live
