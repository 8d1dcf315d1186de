#pragma once

#include <algorithm>
#include <bitset>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "storage/live/glob.hpp"

namespace edgestate::alerts {

/// Finds the globs that match a text. A glob's "start" is its part before the first `*`, and only
/// globs whose start is a prefix of the text are tried.
template <typename Item>
class GlobIndex {
 public:
  GlobIndex() = default;

  explicit GlobIndex(std::map<std::string, Item> items_by_glob) {
    for (auto& [glob, item] : items_by_glob) {
      entries_.push_back({glob.substr(0, glob.find('*')), glob, std::move(item)});
    }
    std::ranges::sort(entries_, {}, &Entry::start);
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      Entry& entry = entries_[i];
      entry.shorter = i;
      while (entry.shorter > 0 && !entry.start.starts_with(entries_[entry.shorter - 1].start)) {
        entry.shorter = entries_[entry.shorter - 1].shorter;
      }
      if (entry.start.empty()) {
        ++startless_;
      } else {
        openings_.set(opening_of(entry.start));
      }
    }
  }

  template <typename Visit>
  void for_each_match(std::string_view text, const Visit& visit) const {
    // Find the last start that sorts at or before the text. Any start that is a prefix of the text
    // is a prefix of that one too, so following `shorter` visits them all.
    std::size_t end = startless_;
    if (!text.empty() && openings_.test(opening_of(text))) {
      end =
          std::ranges::upper_bound(entries_, text, std::less<>{}, &Entry::start) - entries_.begin();
    }
    for (; end > 0; end = entries_[end - 1].shorter) {
      const Entry& entry = entries_[end - 1];
      if (may_end_alike(entry.glob, text) && glob_matches(entry.glob, text)) {
        visit(entry.item);
      }
    }
  }

 private:
  struct Entry {
    std::string start;
    std::string glob;
    Item item;
    /// One past the index of the nearest earlier entry whose start is a prefix of this one's, or 0.
    std::size_t shorter = 0;
  };

  /// Saves most calls of `glob_matches` for a glob that begins with `*`.
  static bool may_end_alike(std::string_view glob, std::string_view text) {
    return glob.empty() || glob.back() == '*' || text.ends_with(glob.back());
  }

  static std::size_t opening_of(std::string_view text) {
    return static_cast<unsigned char>(text.front());
  }

  /// Sorted by `start`.
  std::vector<Entry> entries_;
  /// How many globs begin with `*`. They come first.
  std::size_t startless_ = 0;
  /// The first byte of every other glob. Most texts are ruled out by this alone.
  std::bitset<256> openings_;
};

}  // namespace edgestate::alerts
