#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "storage/live/memory/block_pool.hpp"

namespace edgestate::live {

using SizeClass = std::uint8_t;

/// Cells of a few sizes, packed without holes: releasing one moves the last cell of its size into
/// its place. So each size has at most one block that is not full.
class CellHeap {
 public:
  /// `sizes` are ascending multiples of 8.
  CellHeap(BlockPool& pool, std::span<const std::uint16_t> sizes);

  /// The smallest class that holds so many bytes. There must be one.
  SizeClass class_for(std::size_t bytes) const { return class_by_eighths_[(bytes + 7) / 8]; }
  std::size_t size_of(SizeClass size_class) const { return slabs_[size_class].cell_bytes; }
  /// A cell's share of its block.
  std::size_t cost_of(SizeClass size_class) const { return slabs_[size_class].cell_cost; }

  Ref allocate(SizeClass size_class);

  /// If a cell has to move, calls `moved(from, to)` while both places hold its bytes.
  template <typename Moved>
  void release(Ref cell, SizeClass size_class, Moved moved) {
    Slab& slab = slabs_[size_class];
    const Ref last = last_cell(slab);
    if (last != cell) {
      std::memcpy(pool_.address(cell), pool_.address(last), slab.cell_bytes);
      moved(last, cell);
    }
    drop_last_cell(slab);
  }

  std::size_t cells() const { return cells_; }
  std::size_t blocks() const { return blocks_; }
  /// The sum of its cells' costs.
  std::uint64_t cost() const { return cost_; }

 private:
  struct Slab {
    std::size_t cell_bytes = 0;
    std::size_t cell_cost = 0;
    std::size_t per_block = 0;
    std::size_t cells = 0;
    std::vector<BlockId> blocks;
  };

  static Ref last_cell(const Slab& slab);
  void drop_last_cell(Slab& slab);

  BlockPool& pool_;
  std::vector<Slab> slabs_;
  std::vector<SizeClass> class_by_eighths_;
  std::size_t cells_ = 0;
  std::size_t blocks_ = 0;
  std::uint64_t cost_ = 0;
};

}  // namespace edgestate::live
