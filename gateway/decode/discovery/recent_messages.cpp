#include "gateway/decode/discovery/recent_messages.hpp"

#include <algorithm>

#include "gateway/decode/topic.hpp"

namespace edgestate::decode::discovery {

void RecentMessages::keep(const Message& message) {
  constexpr std::size_t most_bytes = std::size_t{4} << 20;
  const std::size_t overhead = 128 + message.topic.size();
  if (const auto held = payloads_.find(message.topic); held != payloads_.end()) {
    bytes_ -= overhead + held->second.size();
    payloads_.erase(held);
  }
  if (!message.oversized && bytes_ + overhead + message.payload.size() <= most_bytes) {
    bytes_ += overhead + message.payload.size();
    payloads_.emplace(message.topic, message.payload);
  }
}

std::optional<std::pair<std::string, std::string>> RecentMessages::next_replay() {
  while (!wanted_.empty()) {
    const auto held = payloads_.find(wanted_.extract(wanted_.begin()).value());
    if (held != payloads_.end()) {
      return *held;
    }
  }
  return std::nullopt;
}

bool RecentMessages::add_topic(std::string_view topic) {
  if (topic.find('+') == topic.npos) {
    wanted_.emplace(topic);
    return true;
  }
  const auto fits = [](std::string_view wanted, std::string_view level) {
    return wanted == "+" || wanted == level;
  };
  const std::vector<std::string_view> filter = split_levels(topic);
  for (const auto& [name, payload] : payloads_) {
    if (std::ranges::equal(filter, split_levels(name), fits)) {
      wanted_.insert(name);
    }
  }
  return true;
}

}  // namespace edgestate::decode::discovery
