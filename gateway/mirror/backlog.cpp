#include "gateway/mirror/backlog.hpp"

#include <algorithm>
#include <utility>

namespace edgestate::mirror {
namespace {

constexpr std::size_t usual_fields = 16;
// Past this, replacing the hash is simpler than naming what to take out of it.
constexpr std::size_t most_removed = 32;
// An index node, and what malloc adds to each block.
constexpr std::size_t change_overhead_bytes = 96;
constexpr std::size_t removed_name_bytes = sizeof(std::string) + 256;

}  // namespace

void Change::touch(std::string_view field) {
  if (whole_) {
    return;
  }
  if (touched_.size() == touched_.capacity()) {
    compact();
    touched_.reserve(std::max(usual_fields, 2 * touched_.size()));
  }
  touched_.push_back(std::hash<std::string_view>{}(field));
}

void Change::remove(std::string_view field) {
  if (removed_.size() == most_removed) {
    make_whole();
  }
  if (!whole_) {
    removed_.emplace_back(field);
  }
}

void Change::make_whole() {
  whole_ = true;
  touched_ = std::vector<std::size_t>();
  removed_ = std::vector<std::string>();
}

void Change::compact() {
  std::ranges::sort(touched_);
  touched_.erase(std::unique(touched_.begin(), touched_.end()), touched_.end());
}

bool Change::touches(std::string_view field) const {
  return std::ranges::binary_search(touched_, std::hash<std::string_view>{}(field));
}

std::size_t Change::bytes() const {
  return sizeof(Change) + change_overhead_bytes + device.size() +
         touched_.capacity() * sizeof(std::size_t) + removed_.size() * removed_name_bytes;
}

Change* Backlog::find_or_add(std::string_view device, BootTime now) {
  if (const auto found = by_device_.find(device); found != by_device_.end()) {
    return found->second;
  }
  if (bytes_ >= most_bytes_) {
    return nullptr;
  }
  Change& change = queue_.emplace_back(device, now);
  by_device_.emplace(change.device, &change);
  bytes_ += change.bytes();
  return &change;
}

Change Backlog::take_oldest() {
  by_device_.erase(queue_.front().device);
  bytes_ -= queue_.front().bytes();
  Change change = std::move(queue_.front());
  queue_.pop_front();
  change.compact();
  return change;
}

std::optional<BootTime> Backlog::oldest() const {
  return queue_.empty() ? std::nullopt : std::optional{queue_.front().since};
}

}  // namespace edgestate::mirror
