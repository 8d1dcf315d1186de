#include "storage/live/memory/block_pool.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <new>

namespace edgestate::live {

BlockPool::~BlockPool() {
  for (char* base : bases_) {
    munmap(base, chunk_bytes);
  }
}

BlockId BlockPool::take() {
  std::size_t index = lowest_free_ / blocks_per_chunk;
  std::size_t slot = lowest_free_ % blocks_per_chunk;
  while (index < chunks_.size() && chunks_[index].used.all()) {
    ++index;
    slot = 0;
  }
  if (index == chunks_.size()) {
    add_chunk();
  }
  Chunk& chunk = chunks_[index];
  while (chunk.used[slot]) {
    ++slot;
  }
  chunk.used[slot] = true;
  chunk.resident[slot] = true;
  ++in_use_;
  peak_since_trim_ = std::max(peak_since_trim_, in_use_);
  lowest_free_ = index * blocks_per_chunk + slot;
  return static_cast<BlockId>(lowest_free_);
}

void BlockPool::give_back(BlockId block) noexcept {
  chunks_[block / blocks_per_chunk].used[block % blocks_per_chunk] = false;
  lowest_free_ = std::min<std::size_t>(lowest_free_, block);
  --in_use_;
}

void BlockPool::add_chunk() {
  void* base =
      mmap(nullptr, chunk_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base == MAP_FAILED) {
    throw std::bad_alloc();
  }
  // Huge pages would make freed blocks resident again.
  madvise(base, chunk_bytes, MADV_NOHUGEPAGE);
  bases_.push_back(static_cast<char*>(base));
  chunks_.emplace_back();
}

void BlockPool::trim() noexcept {
  constexpr std::size_t worth_trimming = 128;
  if (peak_since_trim_ - in_use_ < worth_trimming) {
    return;
  }
  peak_since_trim_ = in_use_;
  const auto page_bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  for (std::size_t chunk = 0; chunk < chunks_.size(); ++chunk) {
    if (chunks_[chunk].resident != chunks_[chunk].used) {
      trim_chunk(chunk, std::max<std::size_t>(1, page_bytes / block_bytes));
    }
  }
}

void BlockPool::trim_chunk(std::size_t chunk, std::size_t blocks_per_page) noexcept {
  auto& [used, resident] = chunks_[chunk];
  auto page = ~std::bitset<blocks_per_chunk>{} >> (blocks_per_chunk - blocks_per_page);
  for (std::size_t first = 0; first < blocks_per_chunk; first += blocks_per_page) {
    if ((used & page).none() && (resident & page).any()) {
      madvise(bases_[chunk] + first * block_bytes, blocks_per_page * block_bytes, MADV_DONTNEED);
      resident &= ~page;
    }
    page <<= blocks_per_page;
  }
}

}  // namespace edgestate::live
