#include "gateway/mqtt/subscriptions.hpp"

#include <algorithm>
#include <utility>

#include "gateway/core/text.hpp"

namespace edgestate {

bool covers(std::string_view filter, std::string_view narrower) {
  // A leading wildcard does not match topics such as $SYS.
  if (narrower.starts_with('$') && !filter.starts_with('$')) {
    return false;
  }
  while (filter != "#") {
    const std::string_view level = filter.substr(0, filter.find('/'));
    const std::string_view other = narrower.substr(0, narrower.find('/'));
    if (other == "#" || (level != "+" && level != other)) {
      return false;
    }
    filter.remove_prefix(level.size());
    narrower.remove_prefix(other.size());
    if (filter.empty() || narrower.empty()) {
      // "a/#" matches "a" too.
      return filter == narrower || filter == "/#";
    }
    filter.remove_prefix(1);
    narrower.remove_prefix(1);
  }
  return true;
}

Subscriptions::Subscriptions(Filters filters, Filters of_last_run)
    : filters_(std::move(filters)), granted_(std::move(of_last_run)) {}

void Subscriptions::set_filters(Filters filters) {
  const std::lock_guard lock(mutex_);
  filters_ = std::move(filters);
  filters_due_ = true;
}

bool Subscriptions::add_topic(std::string_view topic) {
  const std::lock_guard lock(mutex_);
  if (!is_valid_filter(topic) ||
      (topics_.size() >= most_extra_topics && !topics_.contains(topic))) {
    return false;
  }
  due_[*topics_.emplace(topic).first] = true;
  return true;
}

void Subscriptions::drop_topic(std::string_view topic) {
  const std::lock_guard lock(mutex_);
  const std::string key(topic);
  topics_.erase(key);
  refused_.erase(key);
  if (held_like(topic).contains(topic)) {
    due_[key] = false;
  } else {
    due_.erase(key);
  }
}

void Subscriptions::begin_connection(bool resumed) {
  const std::lock_guard lock(mutex_);
  filters_due_ = true;
  if (!resumed) {
    granted_.clear();
    held_plain_.clear();
    held_wildcards_.clear();
    may_overlap_ = false;
  }
}

std::optional<Subscriptions::FilterChange> Subscriptions::take_filter_change() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(filters_due_, false)) {
    return std::nullopt;
  }
  FilterChange change{.unsubscribe = granted_, .subscribe = filters_};
  std::erase_if(change.unsubscribe,
                [this](const std::string& old) { return std::ranges::count(filters_, old) > 0; });
  return change;
}

void Subscriptions::set_granted(Filters filters) {
  const std::lock_guard lock(mutex_);
  granted_ = std::move(filters);
  refused_.clear();
  for (const Topics* topics : {&topics_, &held_plain_, &held_wildcards_}) {
    for (const std::string& topic : *topics) {
      due_.emplace(topic, false);
    }
  }
}

std::optional<Subscriptions::Batch> Subscriptions::take_batch(std::size_t most_topics) {
  const std::lock_guard lock(mutex_);
  if (due_.empty()) {
    return std::nullopt;
  }
  Batch batch;
  for (std::size_t count = 0; count < most_topics && !due_.empty(); ++count) {
    const auto due = due_.extract(due_.begin());
    const std::string& topic = due.key();
    Topics& held = held_like(topic);
    const bool lasts = topics_.contains(topic) && !is_covered(topic);
    if (lasts || due.mapped()) {
      batch.subscribe.push_back(topic);
      held.insert(topic);
      refused_.erase(topic);
    }
    if (std::ranges::count(granted_, topic) > 0) {
      // It is the filter's own subscription, which must stay.
      held.erase(topic);
    } else if (!lasts && held.contains(topic)) {
      batch.unsubscribe.push_back(topic);
    }
  }
  may_overlap_ = !held_plain_.empty() || !held_wildcards_.empty();
  return batch;
}

void Subscriptions::note_refused(const std::string& topic) {
  const std::lock_guard lock(mutex_);
  held_like(topic).erase(topic);
  if (topics_.contains(topic) && !is_covered(topic)) {
    refused_.insert(topic);
  }
}

void Subscriptions::note_unsubscribed(const Filters& topics) {
  const std::lock_guard lock(mutex_);
  for (const std::string& topic : topics) {
    held_like(topic).erase(topic);
  }
  may_overlap_ = !held_plain_.empty() || !held_wildcards_.empty();
}

Subscriptions::Filters Subscriptions::refused_topics() const {
  const std::lock_guard lock(mutex_);
  return {refused_.begin(), refused_.end()};
}

std::size_t Subscriptions::matches(std::string_view topic) const {
  const std::lock_guard lock(mutex_);
  const auto takes_topic = [topic](const std::string& filter) {
    return covers(filter, topic);
  };
  return held_plain_.count(topic) + std::ranges::count_if(held_wildcards_, takes_topic) +
         std::ranges::count_if(granted_, takes_topic);
}

bool Subscriptions::is_covered(std::string_view topic) const {
  return std::ranges::any_of(granted_,
                             [topic](const std::string& filter) { return covers(filter, topic); });
}

Subscriptions::Topics& Subscriptions::held_like(std::string_view topic) {
  return topic.find_first_of("+#") == std::string_view::npos ? held_plain_ : held_wildcards_;
}

}  // namespace edgestate
