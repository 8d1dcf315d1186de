#include "gateway/ingest/recent.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <functional>

#include "gateway/core/text.hpp"

namespace edgestate {
namespace {

constexpr std::size_t shown_bytes = 256;

/// Enough for `printable` to finish its last character, and to see that more followed.
std::string_view start_of(std::string_view text) {
  return text.substr(0, shown_bytes + 4);
}

}  // namespace

void RecentRejects::add(const Message& message, std::string_view cause) {
  if (ring_.size() < capacity) {
    ring_.emplace_back();
  }
  Reject& reject = ring_[next_];
  next_ = (next_ + 1) % capacity;
  reject.at = message.arrived;
  reject.topic = start_of(message.topic);
  reject.cause = cause;
  reject.payload = start_of(message.payload);
  log(message, cause);
}

void RecentRejects::log(const Message& message, std::string_view cause) {
  if (lines_ == 0 || message.arrived - minute_began_ >= std::chrono::minutes{1}) {
    if (unlogged_ > 0) {
      spdlog::warn("{} more rejected messages were not logged", unlogged_);
    }
    minute_began_ = message.arrived;
    lines_ = 0;
    unlogged_ = 0;
  }
  if (lines_ == lines_a_minute) {
    ++unlogged_;
    return;
  }
  ++lines_;
  spdlog::warn(
      "rejected a message on {}: {}{}", printable(message.topic, shown_bytes), cause,
      lines_ == lines_a_minute ? " (no more are logged this minute; see /api/v1/rejects)" : "");
}

std::vector<Reject> RecentRejects::list() const {
  std::vector<Reject> rejects;
  for (std::size_t back = 1; back <= ring_.size(); ++back) {
    const Reject& raw = ring_[(next_ + capacity - back) % capacity];
    rejects.push_back({raw.at, printable(raw.topic, shown_bytes), raw.cause,
                       printable(raw.payload, shown_bytes)});
  }
  return rejects;
}

void RecentTopics::add(const Message& message) {
  const std::string_view topic = start_of(message.topic);
  const std::size_t hash = std::hash<std::string_view>{}(topic);
  auto entry = std::ranges::find_if(
      entries_, [&](const Entry& it) { return it.hash == hash && it.seen.topic == topic; });
  if (entry == entries_.end()) {
    entry = entries_.size() < capacity ? entries_.emplace(entries_.end())
                                       : std::ranges::min_element(entries_, {}, &Entry::turn);
    entry->hash = hash;
    entry->seen.topic = topic;
    entry->seen.messages = 0;
  }
  entry->turn = ++turns_;
  entry->seen.at = message.arrived;
  ++entry->seen.messages;
}

std::vector<UnclaimedTopic> RecentTopics::list() const {
  std::vector<Entry> newest_first = entries_;
  std::ranges::sort(newest_first, std::greater{}, &Entry::turn);
  std::vector<UnclaimedTopic> topics;
  topics.reserve(newest_first.size());
  for (const Entry& entry : newest_first) {
    topics.push_back(
        {entry.seen.at, printable(entry.seen.topic, shown_bytes), entry.seen.messages});
  }
  return topics;
}

}  // namespace edgestate
