#include "storage/live/engine/budget.hpp"

namespace edgestate::live {

std::uint64_t used_bytes(const State& state) {
  return std::uint64_t{state.pool.blocks_in_use()} * block_cost + state.groups.cost();
}

std::uint64_t committed_bytes(const State& state) {
  const CellHeap& records = state.devices.heap();
  const CellHeap& texts = state.texts.heap();
  const std::uint64_t table_blocks = state.pool.blocks_in_use() - records.blocks() - texts.blocks();
  return records.cost() + texts.cost() + table_blocks * block_cost + state.groups.cost();
}

std::uint64_t commit_limit(std::uint64_t max_memory) {
  constexpr std::size_t growth_in_one_write = 7;
  constexpr std::size_t spare_blocks =
      DeviceTable::cell_sizes.size() + TextTable::cell_sizes.size() + growth_in_one_write;
  static_assert(spare_blocks * block_cost < limits::least_memory / 2);
  return max_memory - spare_blocks * block_cost;
}

}  // namespace edgestate::live
