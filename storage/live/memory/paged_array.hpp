#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "storage/live/memory/block_pool.hpp"

namespace edgestate::live {

/// An array in pool blocks: growing it never copies, and never takes more than one block.
template <typename T>
class PagedArray {
 public:
  explicit PagedArray(BlockPool& pool) : pool_(pool) {}
  PagedArray(const PagedArray&) = delete;
  PagedArray& operator=(const PagedArray&) = delete;

  std::size_t size() const { return size_; }
  std::size_t blocks() const { return blocks_.size(); }

  static std::size_t blocks_for(std::size_t size) {
    return size > head_size ? (size - head_size + per_block - 1) / per_block : 0;
  }

  T& operator[](std::size_t index) { return index < head_size ? head_[index] : paged(index); }
  const T& operator[](std::size_t index) const {
    return index < head_size ? head_[index] : paged(index);
  }

  void push_back(const T& item) {
    if (end_starts_block()) {
      blocks_.push_back(pool_.take());
    }
    (*this)[size_] = item;
    ++size_;
  }

  void pop_back() {
    --size_;
    if (end_starts_block()) {
      pool_.give_back(blocks_.back());
      blocks_.pop_back();
      shrink_if_sparse(blocks_);
    }
  }

 private:
  // The first items need no block, so that a thousand small groups stay cheap.
  static constexpr std::size_t head_size = 16;
  static constexpr std::size_t per_block = block_bytes / sizeof(T);

  bool end_starts_block() const {
    return size_ >= head_size && (size_ - head_size) % per_block == 0;
  }

  T& paged(std::size_t index) const {
    const std::size_t offset = index - head_size;
    return pool_.block_as<T>(blocks_[offset / per_block])[offset % per_block];
  }

  BlockPool& pool_;
  std::size_t size_ = 0;
  std::vector<BlockId> blocks_;
  std::array<T, head_size> head_{};
};

}  // namespace edgestate::live
