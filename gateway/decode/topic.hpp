#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace edgestate::decode {

/// Consecutive levels of one topic, as views of its text.
using Levels = std::span<const std::string_view>;

void split_levels(std::string_view topic, std::vector<std::string_view>& levels);
std::vector<std::string_view> split_levels(std::string_view topic);

/// The stretch of the topic that the levels cover, with its slashes. There must be at least one.
inline std::string_view text_of(Levels levels) {
  return {levels.front().data(), levels.back().data() + levels.back().size()};
}

bool has_empty_level(Levels levels);

/// Widens filters that overlap into one, until no topic matches two of them.
std::vector<std::string> without_overlaps(const std::vector<std::string>& filters);

/// Finds the first of many MQTT filters that matches a topic, in one walk down a tree of levels.
class FilterTree {
 public:
  /// Filters are numbered from 0 in the order in which they are added.
  void add(std::string_view filter);
  std::optional<std::size_t> first_match(Levels topic) const;

 private:
  static constexpr std::size_t none = std::numeric_limits<std::size_t>::max();

  struct Node {
    std::string level;
    /// The first filter that passes through here. Children are in this order too.
    std::size_t first = none;
    /// The first filters that end here, and that end here with `#`.
    std::size_t exact = none;
    std::size_t with_rest = none;
    bool is_wildcard = false;
    std::vector<Node> children;
  };

  static std::size_t search(const Node& node, Levels rest, std::size_t best, bool wildcards);

  Node root_;
  std::size_t count_ = 0;
};

}  // namespace edgestate::decode
