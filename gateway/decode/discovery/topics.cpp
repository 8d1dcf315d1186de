#include "gateway/decode/discovery/topics.hpp"

namespace edgestate::decode::discovery {
namespace {

/// Empty for a topic with no wildcard.
std::string pattern_of(std::string_view topic) {
  std::string pattern;
  if (topic.find('+') != topic.npos) {
    for (const std::string_view level : split_levels(topic)) {
      pattern += level == "+" ? '+' : '.';
    }
  }
  return pattern;
}

}  // namespace

Topic& TopicIndex::add(const std::string& name) {
  const auto [entry, is_new] = topics_.try_emplace(name);
  if (is_new) {
    entry->second.name = entry->first;
    if (const std::string pattern = pattern_of(name); !pattern.empty()) {
      ++patterns_[pattern];
    }
  }
  return entry->second;
}

void TopicIndex::erase(const Topic& topic) {
  if (const std::string pattern = pattern_of(topic.name);
      !pattern.empty() && --patterns_[pattern] == 0) {
    patterns_.erase(pattern);
  }
  topics_.erase(topics_.find(topic.name));
}

std::vector<std::string> TopicIndex::names() const {
  std::vector<std::string> names;
  names.reserve(topics_.size());
  for (const auto& [name, topic] : topics_) {
    names.push_back(name);
  }
  return names;
}

void TopicIndex::match(Levels levels, std::vector<Topic*>& found) {
  found.clear();
  if (topics_.empty()) {
    return;
  }
  const auto look_up = [&](std::string_view name) {
    if (const auto entry = topics_.find(name); entry != topics_.end()) {
      found.push_back(&entry->second);
    }
  };
  look_up(text_of(levels));
  for (const auto& [pattern, count] : patterns_) {
    // A leading wildcard does not match topics such as $SYS.
    if (pattern.size() != levels.size() || (pattern[0] == '+' && levels[0].starts_with('$'))) {
      continue;
    }
    key_.clear();
    for (std::size_t i = 0; i < levels.size(); ++i) {
      key_ += i > 0 ? "/" : "";
      key_ += pattern[i] == '+' ? "+" : levels[i];
    }
    look_up(key_);
  }
}

}  // namespace edgestate::decode::discovery
