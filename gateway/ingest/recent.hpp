#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "gateway/ingest/ingest.hpp"

namespace edgestate {

/// The latest messages that were not applied, one entry for each topic and cause.
///
/// When it is full, the largest family of entries gives way, so that a flood does not hide the
/// rest. It keeps raw text in reused strings and makes it printable only when asked, since a flood
/// of bad or foreign messages must cost no more than one of good ones.
class RecentMessages {
 public:
  static constexpr std::size_t capacity = 100;

  /// Messages with the same `cause` and `sender` are one family. Returns whether the entry is new.
  bool add(const Message& message, std::string_view cause, std::string_view sender);
  /// Newest first.
  std::vector<UnappliedMessage> list() const;

 private:
  struct Entry {
    std::size_t topic_hash = 0;
    /// Orders entries that arrived in the same millisecond.
    std::uint64_t turn = 0;
    UnappliedMessage seen;
  };

  struct Family {
    std::size_t hash = 0;
    /// Never empty between calls.
    std::vector<Entry> entries;
  };

  Entry evict();

  std::vector<Family> families_;
  std::size_t size_ = 0;
  std::uint64_t turns_ = 0;
};

/// Logs rejected messages, at a limited rate.
class RejectLog {
 public:
  static constexpr unsigned lines_a_minute = 10;

  /// Repeats take at most half of the lines, so that a new fault is logged during a flood.
  void add(const Message& message, std::string_view cause, bool is_new);

 private:
  BootTime minute_began_;
  unsigned lines_ = 0;
  std::uint64_t unlogged_ = 0;
};

}  // namespace edgestate
