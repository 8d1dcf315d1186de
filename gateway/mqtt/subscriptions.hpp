#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace edgestate {

inline constexpr std::size_t most_extra_topics = 20'000;

/// Whether `filter` matches every topic that `narrower` does. That may be a plain topic.
bool covers(std::string_view filter, std::string_view narrower);

/// What the gateway wants to hear, what the broker has been told, and the steps from one to the
/// other. Any thread may call it.
///
/// There are a few *filters*, which do not overlap, and many *extra topics*. An extra topic that a
/// filter covers is subscribed to only for a moment, to have its retained message replayed.
class Subscriptions {
 public:
  using Filters = std::vector<std::string>;

  struct FilterChange {
    /// Sent first: while old and new filters overlap, a message would arrive twice.
    Filters unsubscribe;
    Filters subscribe;
  };

  struct Batch {
    Filters subscribe;
    /// Sent after `subscribe`, as a topic that only needs a replay is in both.
    Filters unsubscribe;
  };

  /// A kept session may still hold the filters `of_last_run`.
  Subscriptions(Filters filters, Filters of_last_run);

  void set_filters(Filters filters);
  bool add_topic(std::string_view topic);
  void drop_topic(std::string_view topic);

  /// Makes everything due again. Only a resumed session has kept its subscriptions.
  void begin_connection(bool resumed);
  std::optional<FilterChange> take_filter_change();
  /// The filters of the last change that the broker granted.
  void set_granted(Filters filters);
  /// The next steps for the extra topics. None once they are all done.
  std::optional<Batch> take_batch(std::size_t most_topics);
  void note_refused(const std::string& topic);
  void note_unsubscribed(const Filters& topics);

  /// The extra topics that cannot be heard.
  Filters refused_topics() const;
  bool may_overlap() const { return may_overlap_; }
  /// How many of the subscriptions at the broker match the topic.
  std::size_t matches(std::string_view topic) const;

 private:
  using Topics = std::set<std::string, std::less<>>;

  bool is_covered(std::string_view topic) const;
  Topics& held_like(std::string_view topic);

  mutable std::mutex mutex_;
  Filters filters_;
  bool filters_due_ = true;
  Topics topics_;
  /// The extra topics to look at, and whether each needs a replay.
  std::map<std::string, bool, std::less<>> due_;

  // What the broker has.
  Filters granted_;
  Topics held_plain_;
  Topics held_wildcards_;
  Topics refused_;
  std::atomic<bool> may_overlap_ = false;
};

}  // namespace edgestate
