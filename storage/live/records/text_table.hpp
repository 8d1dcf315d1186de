#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "storage/live/memory/cell_heap.hpp"
#include "storage/live/memory/hash_index.hpp"
#include "storage/live/memory/id_table.hpp"

namespace edgestate::live {

using TextId = std::uint32_t;
inline constexpr TextId no_text = no_ref;

/// Text that records refer to by id: names, shared and counted by use, and blobs, which belong to
/// one record and can have any length.
class TextTable {
 public:
  static constexpr std::array<std::uint16_t, 13> cell_sizes{32,  40,  48,  64,  80,  96,  128,
                                                            168, 224, 288, 408, 680, 1024};
  /// A longer blob is a chain of pieces, of which all but the last have this length.
  static constexpr std::size_t piece_bytes = 1008;

  TextTable(BlockPool& pool, std::uint64_t seed);

  /// The name's id, or `no_text`.
  TextId find_name(std::string_view name) const;
  /// Counts one more use of the name, which must fit one cell.
  TextId use_name(std::string_view name);
  void release_name(TextId id);
  /// Valid until the table next changes.
  std::string_view name(TextId id) const { return bytes_of(cell(id)); }
  std::uint32_t uses_of(TextId id) const { return cell(id).uses; }

  TextId add_blob(std::string_view bytes);
  /// The blob keeps its id.
  void replace_blob(TextId id, std::string_view bytes);
  void release_blob(TextId id);
  std::size_t length_of_blob(TextId id) const;
  /// Gathers the blob in `scratch`, and returns a view of that.
  std::string_view read_blob(TextId id, std::string& scratch) const;
  /// Reads a blob in place: returns the piece, and moves `piece` on to the next, or to `no_text`.
  std::string_view read_piece(TextId& piece) const;

  static std::size_t cells_for(std::size_t length) {
    return length == 0 ? 1 : (length + piece_bytes - 1) / piece_bytes;
  }
  /// What a name or a blob of this length costs, with its share of the tables.
  std::size_t cost_of(std::size_t length) const;
  /// An upper bound on ids, which still holds after adding names and blobs of this total cost.
  TextId id_bound(std::uint64_t cost) const {
    return ids_.bound(static_cast<std::size_t>(cost / cell_sizes.front()));
  }

  const CellHeap& heap() const { return heap_; }
  std::size_t table_blocks() const { return ids_.blocks() + names_.blocks(); }
  std::size_t names() const { return names_.size(); }

  TextId& next_in_bucket(TextId id) const { return cell(id).next; }
  std::uint32_t hash_of(TextId id) const { return hash_text(name(id), seed_); }

 private:
  /// A cell's header. The text follows it in the same cell.
  struct Cell {
    TextId id;
    /// The next name in the hash bucket, or the next piece of the blob.
    TextId next;
    std::uint32_t uses;
    std::uint32_t length;
  };
  static_assert(sizeof(Cell) + piece_bytes == cell_sizes.back());

  Cell& cell(TextId id) const { return *reinterpret_cast<Cell*>(pool_.address(ids_[id])); }
  static std::string_view bytes_of(const Cell& cell) {
    return {reinterpret_cast<const char*>(&cell + 1), cell.length};
  }
  SizeClass class_for(std::size_t length) const { return heap_.class_for(sizeof(Cell) + length); }
  TextId add_cell(std::string_view bytes);
  void fill_cell(TextId id, std::string_view bytes);
  void add_later_pieces(TextId first, std::string_view bytes);
  void release_cell(TextId id);
  void release_place(TextId id);

  BlockPool& pool_;
  std::uint64_t seed_;
  CellHeap heap_;
  IdTable ids_;
  HashIndex<TextTable> names_;
};

}  // namespace edgestate::live
