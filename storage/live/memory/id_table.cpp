#include "storage/live/memory/id_table.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace edgestate::live {

std::uint32_t IdTable::add(Ref cell) {
  while (lowest_open_ < pages_.size() && pages_[lowest_open_].used == per_page) {
    ++lowest_open_;
  }
  if (lowest_open_ == pages_.size()) {
    pages_.emplace_back();
  }
  Page& page = pages_[lowest_open_];
  if (page.used == 0) {
    page = {.block = pool_.take()};
    ++blocks_;
    Ref* slots = pool_.block_as<Ref>(page.block);
    std::iota(slots, slots + per_page, 1);
  }
  const auto id = static_cast<std::uint32_t>(lowest_open_ * per_page + page.first_free);
  page.first_free = static_cast<std::uint16_t>(std::exchange((*this)[id], cell));
  ++page.used;
  return id;
}

void IdTable::remove(std::uint32_t id) {
  Page& page = pages_[id / per_page];
  (*this)[id] = std::exchange(page.first_free, static_cast<std::uint16_t>(id % per_page));
  --page.used;
  if (page.used == 0) {
    pool_.give_back(page.block);
    --blocks_;
  }
  lowest_open_ = std::min<std::size_t>(lowest_open_, id / per_page);
  while (pages_.size() > lowest_open_ && pages_.back().used == 0) {
    pages_.pop_back();
  }
}

}  // namespace edgestate::live
