#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "gateway/ingest/ingest.hpp"

// Both lists keep raw text in reused strings and make it printable only when asked, since a flood
// of bad or foreign messages must cost no more than one of good ones.
namespace edgestate {

/// The latest rejected messages. It also logs them, at a limited rate.
class RecentRejects {
 public:
  static constexpr std::size_t capacity = 100;
  static constexpr unsigned lines_a_minute = 10;

  void add(const Message& message, std::string_view cause);
  /// Newest first.
  std::vector<Reject> list() const;

 private:
  void log(const Message& message, std::string_view cause);

  std::vector<Reject> ring_;
  std::size_t next_ = 0;
  BootTime minute_began_;
  unsigned lines_ = 0;
  std::uint64_t unlogged_ = 0;
};

/// The latest distinct topics that no source took.
class RecentTopics {
 public:
  static constexpr std::size_t capacity = 100;

  void add(const Message& message);
  /// Newest first.
  std::vector<UnclaimedTopic> list() const;

 private:
  struct Entry {
    std::size_t hash = 0;
    /// Orders entries that arrived in the same millisecond.
    std::uint64_t turn = 0;
    UnclaimedTopic seen;
  };

  std::vector<Entry> entries_;
  std::uint64_t turns_ = 0;
};

}  // namespace edgestate
