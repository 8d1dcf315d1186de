#include "storage/live/memory/cell_heap.hpp"

namespace edgestate::live {

CellHeap::CellHeap(BlockPool& pool, std::span<const std::uint16_t> sizes) : pool_(pool) {
  for (const std::size_t size : sizes) {
    class_by_eighths_.resize(size / 8 + 1, static_cast<SizeClass>(slabs_.size()));
    const std::size_t per_block = block_bytes / size;
    slabs_.push_back({.cell_bytes = size,
                      .cell_cost = (block_cost + per_block - 1) / per_block,
                      .per_block = per_block});
  }
}

Ref CellHeap::allocate(SizeClass size_class) {
  Slab& slab = slabs_[size_class];
  if (slab.cells % slab.per_block == 0) {
    slab.blocks.push_back(pool_.take());
    ++blocks_;
  }
  ++slab.cells;
  ++cells_;
  cost_ += slab.cell_cost;
  return last_cell(slab);
}

Ref CellHeap::last_cell(const Slab& slab) {
  return BlockPool::ref_of(slab.blocks.back(), (slab.cells - 1) % slab.per_block * slab.cell_bytes);
}

void CellHeap::drop_last_cell(Slab& slab) {
  --slab.cells;
  --cells_;
  cost_ -= slab.cell_cost;
  if (slab.cells % slab.per_block == 0) {
    pool_.give_back(slab.blocks.back());
    slab.blocks.pop_back();
    shrink_if_sparse(slab.blocks);
    --blocks_;
  }
}

}  // namespace edgestate::live
