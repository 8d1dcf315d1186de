#include "storage/live/records/text_table.hpp"

#include <new>

#include "storage/live/records/short_text.hpp"

namespace edgestate::live {

TextTable::TextTable(BlockPool& pool, std::uint64_t seed)
    : pool_(pool), seed_(seed), heap_(pool, cell_sizes), ids_(pool), names_(pool, *this) {}

TextId TextTable::find_name(std::string_view name) const {
  return names_.find(hash_text(name, seed_),
                     [&](TextId id) { return same_short(this->name(id), name); });
}

TextId TextTable::use_name(std::string_view name) {
  TextId id = find_name(name);
  if (id == no_text) {
    id = add_cell(name);
    names_.insert(id);
  }
  ++cell(id).uses;
  return id;
}

void TextTable::release_name(TextId id) {
  --cell(id).uses;
  if (cell(id).uses == 0) {
    names_.erase(id);
    release_cell(id);
  }
}

TextId TextTable::add_blob(std::string_view bytes) {
  const TextId first = add_cell(bytes.substr(0, piece_bytes));
  add_later_pieces(first, bytes);
  return first;
}

void TextTable::replace_blob(TextId id, std::string_view bytes) {
  release_blob(cell(id).next);
  const std::string_view first = bytes.substr(0, piece_bytes);
  if (class_for(first.size()) != class_for(cell(id).length)) {
    release_place(id);
    ids_[id] = heap_.allocate(class_for(first.size()));
  }
  fill_cell(id, first);
  add_later_pieces(id, bytes);
}

void TextTable::add_later_pieces(TextId first, std::string_view bytes) {
  TextId last = first;
  for (std::size_t offset = piece_bytes; offset < bytes.size(); offset += piece_bytes) {
    const TextId piece = add_cell(bytes.substr(offset, piece_bytes));
    cell(last).next = piece;
    last = piece;
  }
}

void TextTable::release_blob(TextId id) {
  while (id != no_text) {
    const TextId next = cell(id).next;
    release_cell(id);
    id = next;
  }
}

std::size_t TextTable::length_of_blob(TextId id) const {
  std::size_t length = 0;
  for (; id != no_text; id = cell(id).next) {
    length += cell(id).length;
  }
  return length;
}

std::string_view TextTable::read_blob(TextId id, std::string& scratch) const {
  scratch.clear();
  while (id != no_text) {
    scratch += read_piece(id);
  }
  return scratch;
}

std::string_view TextTable::read_piece(TextId& piece) const {
  const Cell& read = cell(piece);
  piece = read.next;
  return bytes_of(read);
}

std::size_t TextTable::cost_of(std::size_t length) const {
  constexpr std::size_t table_share = 16;
  const auto piece_cost = [this](std::size_t bytes) {
    return heap_.cost_of(class_for(bytes)) + table_share;
  };
  const std::size_t full_pieces = cells_for(length) - 1;
  return full_pieces * piece_cost(piece_bytes) + piece_cost(length - full_pieces * piece_bytes);
}

TextId TextTable::add_cell(std::string_view bytes) {
  const TextId id = ids_.add(heap_.allocate(class_for(bytes.size())));
  fill_cell(id, bytes);
  return id;
}

void TextTable::fill_cell(TextId id, std::string_view bytes) {
  char* address = pool_.address(ids_[id]);
  new (address) Cell{id, no_text, 0, static_cast<std::uint32_t>(bytes.size())};
  bytes.copy(address + sizeof(Cell), bytes.size());
}

void TextTable::release_cell(TextId id) {
  release_place(id);
  ids_.remove(id);
}

void TextTable::release_place(TextId id) {
  heap_.release(ids_[id], class_for(cell(id).length), [this](Ref /*from*/, Ref to) {
    ids_[reinterpret_cast<Cell*>(pool_.address(to))->id] = to;
  });
}

}  // namespace edgestate::live
