#pragma once

#include <cstdint>
#include <vector>

#include "storage/live/memory/block_pool.hpp"

namespace edgestate::live {

/// Small numbers that stay the same while the cells they stand for move.
class IdTable {
 public:
  explicit IdTable(BlockPool& pool) : pool_(pool) {}

  /// Takes from the lowest page with room, which keeps ids short and lets high pages empty.
  std::uint32_t add(Ref cell);
  void remove(std::uint32_t id);

  Ref& operator[](std::uint32_t id) const {
    return pool_.block_as<Ref>(pages_[id / per_page].block)[id % per_page];
  }

  /// An upper bound on ids, which still holds after `more` further calls of `add`.
  std::uint32_t bound(std::size_t more) const {
    return static_cast<std::uint32_t>(pages_.size() * per_page + more);
  }
  std::size_t blocks() const { return blocks_; }

 private:
  static constexpr std::uint32_t per_page = block_bytes / sizeof(Ref);

  /// An empty page has no block. Each free slot holds the number of the next.
  struct Page {
    BlockId block = 0;
    std::uint16_t used = 0;
    std::uint16_t first_free = 0;
  };

  BlockPool& pool_;
  std::vector<Page> pages_;
  std::size_t lowest_open_ = 0;  // every page below this is full
  std::size_t blocks_ = 0;
};

}  // namespace edgestate::live
