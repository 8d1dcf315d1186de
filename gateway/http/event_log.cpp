#include "gateway/http/event_log.hpp"

#include <algorithm>

namespace edgestate::http {

EventLog::Position EventLog::halfway() const {
  std::size_t index = 0;
  while (bytes_from(index) > most_bytes_ / 2) {
    ++index;
  }
  return first_ + index;
}

bool EventLog::holds_any(std::size_t reader, Position from, Position to) const {
  for (std::size_t index = index_of(from); index < index_of(to); ++index) {
    if (entries_[index].readers[reader]) {
      return true;
    }
  }
  return false;
}

EventLog::Position EventLog::read(std::size_t reader, Position from, std::string& out) const {
  std::size_t index = index_of(from);
  for (; index < entries_.size() && out.size() < BodyStream::slice_bytes; ++index) {
    if (entries_[index].readers[reader]) {
      out.append(text_, text_begin(index), entries_[index].text_end - text_begin(index));
    }
  }
  return first_ + index;
}

void EventLog::release_before(Position position) {
  const std::size_t count = index_of(position);
  const std::size_t bytes = text_begin(count);
  text_.erase(0, bytes);
  entries_.erase(entries_.begin(), entries_.begin() + static_cast<std::ptrdiff_t>(count));
  for (Entry& entry : entries_) {
    entry.text_end -= bytes;
  }
  first_ += count;
}

std::size_t EventLog::index_of(Position position) const {
  return static_cast<std::size_t>(std::max(position, first_) - first_);
}

std::size_t EventLog::text_begin(std::size_t index) const {
  return index == 0 ? 0 : entries_[index - 1].text_end;
}

std::size_t EventLog::bytes_from(std::size_t index) const {
  return text_.size() - text_begin(index) + (entries_.size() - index) * sizeof(Entry);
}

}  // namespace edgestate::http
