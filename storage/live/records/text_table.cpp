#include "storage/live/records/text_table.hpp"

#include <new>

namespace edgestate::live {

TextTable::TextTable(BlockPool& pool, std::uint64_t seed)
    : pool_(pool), seed_(seed), heap_(pool, cell_sizes), ids_(pool), names_(pool, *this) {}

TextId TextTable::find_name(std::string_view name) const {
  return names_.find(hash_text(name, seed_), [&](TextId id) { return this->name(id) == name; });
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
  TextId last = first;
  for (std::size_t offset = piece_bytes; offset < bytes.size(); offset += piece_bytes) {
    const TextId piece = add_cell(bytes.substr(offset, piece_bytes));
    cell(last).next = piece;
    last = piece;
  }
  return first;
}

void TextTable::release_blob(TextId id) {
  while (id != no_text) {
    const TextId next = cell(id).next;
    release_cell(id);
    id = next;
  }
}

std::string_view TextTable::read_blob(TextId id, std::string& scratch) const {
  scratch.clear();
  for (; id != no_text; id = cell(id).next) {
    scratch += bytes_of(cell(id));
  }
  return scratch;
}

std::size_t TextTable::cost_of(std::size_t length) const {
  constexpr std::size_t table_share = 16;
  const auto piece_cost = [this](std::size_t bytes) {
    return heap_.cost_of(heap_.class_for(sizeof(Cell) + bytes)) + table_share;
  };
  const std::size_t full_pieces = cells_for(length) - 1;
  return full_pieces * piece_cost(piece_bytes) + piece_cost(length - full_pieces * piece_bytes);
}

TextId TextTable::add_cell(std::string_view bytes) {
  const Ref place = heap_.allocate(heap_.class_for(sizeof(Cell) + bytes.size()));
  const TextId id = ids_.add(place);
  char* address = pool_.address(place);
  new (address) Cell{id, no_text, 0, static_cast<std::uint32_t>(bytes.size())};
  bytes.copy(address + sizeof(Cell), bytes.size());
  return id;
}

void TextTable::release_cell(TextId id) {
  const SizeClass size_class = heap_.class_for(sizeof(Cell) + cell(id).length);
  heap_.release(ids_[id], size_class, [this](Ref /*from*/, Ref to) {
    ids_[reinterpret_cast<Cell*>(pool_.address(to))->id] = to;
  });
  ids_.remove(id);
}

}  // namespace edgestate::live
