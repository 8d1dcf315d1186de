#include "gateway/ingest/recent.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <utility>

#include "gateway/core/text.hpp"

namespace edgestate {
namespace {

constexpr std::size_t shown_bytes = 256;

/// Enough for `printable` to finish its last character, and to see that more followed.
std::string_view start_of(std::string_view text) {
  return text.substr(0, shown_bytes + 4);
}

std::size_t hash_of(std::string_view text) {
  return std::hash<std::string_view>{}(text);
}

}  // namespace

bool RecentMessages::add(const Message& message, std::string_view cause, std::string_view sender) {
  const std::string_view topic = start_of(message.topic);
  const std::size_t topic_hash = hash_of(topic);
  const std::size_t family_hash = hash_of(cause) * 31 + hash_of(sender);
  auto family = std::ranges::find(families_, family_hash, &Family::hash);
  if (family == families_.end()) {
    family = families_.insert(families_.end(), Family{.hash = family_hash});
  }

  std::vector<Entry>& entries = family->entries;
  auto entry = std::ranges::find_if(entries, [&](const Entry& it) {
    return it.topic_hash == topic_hash && it.seen.topic == topic && it.seen.cause == cause;
  });
  const bool is_new = entry == entries.end();
  if (is_new) {
    Entry fresh = size_ < capacity ? Entry{} : evict();
    fresh.topic_hash = topic_hash;
    fresh.seen.topic = topic;
    fresh.seen.cause = cause;
    fresh.seen.messages = 0;
    entry = entries.insert(entries.end(), std::move(fresh));
    ++size_;
  }
  entry->turn = ++turns_;
  entry->seen.at = message.arrived;
  entry->seen.payload = start_of(message.payload);
  ++entry->seen.messages;
  if (is_new) {
    std::erase_if(families_, [](const Family& it) { return it.entries.empty(); });
  }
  return is_new;
}

RecentMessages::Entry RecentMessages::evict() {
  // Takes the oldest entry of the largest family; on a tie, of the family that came first.
  std::vector<Entry>& entries = std::ranges::max_element(families_, {}, [](const Family& it) {
                                  return it.entries.size();
                                })->entries;
  std::swap(*std::ranges::min_element(entries, {}, &Entry::turn), entries.back());
  Entry oldest = std::move(entries.back());
  entries.pop_back();
  --size_;
  return oldest;
}

std::vector<UnappliedMessage> RecentMessages::list() const {
  std::vector<Entry> newest_first;
  for (const Family& family : families_) {
    newest_first.insert(newest_first.end(), family.entries.begin(), family.entries.end());
  }
  std::ranges::sort(newest_first, std::greater{}, &Entry::turn);
  std::vector<UnappliedMessage> messages;
  messages.reserve(newest_first.size());
  for (const Entry& entry : newest_first) {
    const UnappliedMessage& raw = entry.seen;
    messages.push_back({raw.at, printable(raw.topic, shown_bytes), raw.cause,
                        printable(raw.payload, shown_bytes), raw.messages});
  }
  return messages;
}

void RejectLog::add(const Message& message, std::string_view cause, bool is_new) {
  if (lines_ == 0 || message.arrived - minute_began_ >= std::chrono::minutes{1}) {
    if (unlogged_ > 0) {
      spdlog::warn("{} more rejected messages were not logged", unlogged_);
    }
    minute_began_ = message.arrived;
    lines_ = 0;
    unlogged_ = 0;
  }
  if (lines_ >= (is_new ? lines_a_minute : lines_a_minute / 2)) {
    ++unlogged_;
    return;
  }
  ++lines_;
  spdlog::warn(
      "rejected a message on {}: {}{}", printable(message.topic, shown_bytes), cause,
      lines_ == lines_a_minute ? " (no more are logged this minute; see /api/v1/rejects)" : "");
}

}  // namespace edgestate
