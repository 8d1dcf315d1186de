#include "storage/live/records/order_index.hpp"

#include <algorithm>
#include <ranges>

namespace edgestate::live {

std::size_t OrderIndex::page_of(std::string_view id) const {
  const auto first_id = [this](const Page& page) {
    return id_of(*pool_.block_as<Ref>(page.block));
  };
  const auto later_page = std::ranges::upper_bound(pages_ | std::views::drop(1), id, {}, first_id);
  return static_cast<std::size_t>(later_page - pages_.begin() - 1);
}

OrderIndex::Position OrderIndex::first_after(std::string_view id) const {
  if (pages_.empty()) {
    return {};
  }
  const std::size_t page = page_of(id);
  const std::span<Ref> row = refs(page);
  const auto later = std::ranges::upper_bound(row, id, {}, [this](Ref ref) { return id_of(ref); });
  return {page, static_cast<std::size_t>(later - row.begin())};
}

Ref OrderIndex::next(Position& position) const {
  if (position.page < pages_.size() && position.slot == pages_[position.page].size) {
    position = {position.page + 1, 0};
  }
  if (position.page == pages_.size()) {
    return no_ref;
  }
  const std::span<Ref> row = refs(position.page);
  // Prefetch, because records that are neighbours in id order are scattered in memory.
  constexpr std::size_t ahead = 8;
  if (position.slot + ahead < row.size()) {
    pool_.prefetch(row[position.slot + ahead]);
  }
  return row[position.slot++];
}

OrderIndex::Position OrderIndex::position_of(Ref record) const {
  // Reading through the page is quicker than a binary search, whose every step visits a record.
  const std::size_t page = page_of(id_of(record));
  const std::span<Ref> row = refs(page);
  return {page, static_cast<std::size_t>(std::find(row.begin(), row.end(), record) - row.begin())};
}

void OrderIndex::insert(Ref record) {
  auto [page, slot] = first_after(id_of(record));
  if (pages_.empty()) {
    add_page(0);
  } else if (pages_[page].size == per_page) {
    // Start a new page instead of splitting, so that ids inserted in rising or falling order, as in
    // a restore, fill their pages.
    if (slot == 0) {
      add_page(page);
    } else if (slot == per_page && page + 1 == pages_.size()) {
      add_page(++page);
      slot = 0;
    } else {
      split(page);
      if (slot > per_page / 2) {
        ++page;
        slot -= per_page / 2;
      }
    }
  }
  ++pages_[page].size;
  const std::span<Ref> rest = refs(page).subspan(slot);
  std::shift_right(rest.begin(), rest.end(), 1);
  rest.front() = record;
}

void OrderIndex::erase(Ref record) {
  const auto [page, slot] = position_of(record);
  const std::span<Ref> rest = refs(page).subspan(slot);
  std::shift_left(rest.begin(), rest.end(), 1);
  --pages_[page].size;
  if (pages_[page].size == 0) {
    drop_page(page);
    return;
  }
  merge_with_next_if_small(page);
  if (page > 0) {
    merge_with_next_if_small(page - 1);
  }
}

void OrderIndex::moved(Ref from, Ref to) {
  const auto [page, slot] = position_of(from);
  refs(page)[slot] = to;
}

void OrderIndex::add_page(std::size_t page) {
  pages_.insert(pages_.begin() + static_cast<std::ptrdiff_t>(page), {.block = pool_.take()});
}

void OrderIndex::split(std::size_t page) {
  add_page(page + 1);
  pages_[page + 1].size = per_page / 2;
  std::ranges::copy(refs(page).last(per_page / 2), refs(page + 1).begin());
  pages_[page].size = per_page / 2;
}

void OrderIndex::merge_with_next_if_small(std::size_t page) {
  if (page + 1 == pages_.size() || pages_[page].size + pages_[page + 1].size > per_page * 3 / 4) {
    return;
  }
  std::ranges::copy(refs(page + 1), refs(page).data() + pages_[page].size);
  pages_[page].size += pages_[page + 1].size;
  drop_page(page + 1);
}

void OrderIndex::drop_page(std::size_t page) {
  pool_.give_back(pages_[page].block);
  pages_.erase(pages_.begin() + static_cast<std::ptrdiff_t>(page));
  shrink_if_sparse(pages_);
}

}  // namespace edgestate::live
