#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "storage/live/records/record.hpp"

namespace edgestate::live {

/// Every record, in the byte order of the ids: a sorted row of blocks of references.
class OrderIndex {
 public:
  /// Valid until the index changes.
  struct Position {
    std::size_t page = 0;
    std::size_t slot = 0;
  };

  explicit OrderIndex(BlockPool& pool) : pool_(pool) {}

  void insert(Ref record);
  void erase(Ref record);
  /// Points the entry for `from` at `to`. Both cells must still hold the record.
  void moved(Ref from, Ref to);

  Position first_after(std::string_view id) const;
  /// The record there, or `no_ref` at the end. Moves the position on.
  Ref next(Position& position) const;

  std::size_t blocks() const { return pages_.size(); }

 private:
  static constexpr std::size_t per_page = block_bytes / sizeof(Ref);

  struct Page {
    BlockId block = 0;
    std::uint32_t size = 0;
  };

  std::span<Ref> refs(std::size_t page) const {
    return {pool_.block_as<Ref>(pages_[page].block), pages_[page].size};
  }
  std::string_view id_of(Ref record) const { return record_at(pool_, record).id(); }
  /// The page where the id is, or would go. There must be a page.
  std::size_t page_of(std::string_view id) const;
  Position position_of(Ref record) const;
  void add_page(std::size_t page);
  void split(std::size_t page);
  void merge_with_next_if_small(std::size_t page);
  void drop_page(std::size_t page);

  BlockPool& pool_;
  std::vector<Page> pages_;  // none is empty
};

}  // namespace edgestate::live
