#include "gateway/decode/presets/zigbee2mqtt/cache_marks.hpp"

#include <algorithm>

namespace edgestate::decode::zigbee {
namespace {

constexpr Duration mark_life = std::chrono::seconds{5};
constexpr Duration longest_start = std::chrono::minutes{1};
/// On a device: the time of the bridge's `online` after which its cached copy has already come.
constexpr std::string_view copied_note = "zigbee/copied";

}  // namespace

void CacheMarks::mark_all(BootTime now) {
  all_marked_at_ = now;
  all_marked_until_ = now + mark_life;
}

void CacheMarks::extend(BootTime now) {
  if (all_marked_at_ && now < all_marked_until_) {
    all_marked_until_ = std::min(now + mark_life, *all_marked_at_ + longest_start);
  }
}

void CacheMarks::mark(std::string_view name, Evidence kind, BootTime now) {
  if (now >= last_mark_until_) {
    by_name_.clear();
  }
  Marks& marks = by_name_[std::string(name)];
  if (now >= marks.until) {
    marks = {};
  }
  ++(kind == Evidence::guess ? marks.guesses : marks.copies);
  marks.until = now + mark_life;
  last_mark_until_ = marks.until;
}

std::optional<Evidence> CacheMarks::take(Decoding& message, std::string_view name) {
  const BootTime now = message.arrived();
  if (all_marked_at_ && now < all_marked_until_ && message.takes_device()) {
    const std::string cause = std::to_string(all_marked_at_->time_since_epoch().count());
    if (message.note_of(message.id(), copied_note) != cause) {
      const NoteChange note{.key = copied_note, .bytes = cause};
      message.apply({.device = message.id(), .evidence = Evidence::none, .notes = {&note, 1}});
      extend(now);
      return Evidence::cached_copy;
    }
  }
  const auto found = now < last_mark_until_ ? by_name_.find(name) : by_name_.end();
  if (found == by_name_.end() || now >= found->second.until) {
    return std::nullopt;
  }
  Marks& marks = found->second;
  if (marks.copies > 0) {
    --marks.copies;
    return Evidence::cached_copy;
  }
  if (marks.guesses > 0) {
    --marks.guesses;
    return Evidence::guess;
  }
  return std::nullopt;
}

}  // namespace edgestate::decode::zigbee
