#include "gateway/decode/topic.hpp"

#include <algorithm>

namespace edgestate::decode {
namespace {

bool is_wildcard(std::string_view level) {
  return level == "+" || level == "#";
}

/// The narrowest filter that covers both, if some topic matches both.
std::optional<std::string> cover_of_overlap(std::string_view first, std::string_view second) {
  // A leading wildcard does not match topics such as $SYS.
  if (first.starts_with('$') != second.starts_with('$')) {
    return std::nullopt;
  }
  const std::vector<std::string_view> a = split_levels(first);
  const std::vector<std::string_view> b = split_levels(second);
  std::string cover;
  for (std::size_t i = 0; i < std::max(a.size(), b.size()); ++i) {
    if ((i < a.size() && a[i] == "#") || (i < b.size() && b[i] == "#")) {
      return cover == "+/" ? "#" : cover + "#";
    }
    if (i == a.size() || i == b.size() ||
        (a[i] != b[i] && !is_wildcard(a[i]) && !is_wildcard(b[i]))) {
      return std::nullopt;
    }
    cover += a[i] == b[i] ? a[i] : "+";
    cover += '/';
  }
  cover.pop_back();
  return cover;
}

}  // namespace

void split_levels(std::string_view topic, std::vector<std::string_view>& levels) {
  levels.clear();
  for (std::size_t slash = 0; (slash = topic.find('/')) != std::string_view::npos;) {
    levels.emplace_back(topic.data(), slash);
    topic.remove_prefix(slash + 1);
  }
  levels.emplace_back(topic.data(), topic.size());
}

std::vector<std::string_view> split_levels(std::string_view topic) {
  std::vector<std::string_view> levels;
  split_levels(topic, levels);
  return levels;
}

bool has_empty_level(Levels levels) {
  return std::ranges::any_of(levels, [](std::string_view level) { return level.empty(); });
}

std::vector<std::string> without_overlaps(const std::vector<std::string>& filters) {
  std::vector<std::string> apart;
  for (std::string filter : filters) {
    for (auto other = apart.begin(); other != apart.end();) {
      if (std::optional<std::string> cover = cover_of_overlap(filter, *other)) {
        // Now wider, it may overlap filters that it passed before.
        filter = std::move(*cover);
        apart.erase(other);
        other = apart.begin();
      } else {
        ++other;
      }
    }
    apart.push_back(std::move(filter));
  }
  return apart;
}

void FilterTree::add(std::string_view filter) {
  const std::size_t number = count_++;
  Node* node = &root_;
  for (const std::string_view level : split_levels(filter)) {
    if (level == "#") {
      node->with_rest = std::min(node->with_rest, number);
      return;
    }
    const auto child = std::ranges::find(node->children, level, &Node::level);
    if (child != node->children.end()) {
      node = &*child;
    } else {
      node->children.push_back(
          {.level = std::string(level), .first = number, .is_wildcard = level == "+"});
      node = &node->children.back();
    }
  }
  node->exact = std::min(node->exact, number);
}

std::optional<std::size_t> FilterTree::first_match(Levels topic) const {
  const std::size_t best = search(root_, topic, none, !topic.front().starts_with('$'));
  return best == none ? std::nullopt : std::optional(best);
}

std::size_t FilterTree::search(const Node& node, Levels rest, std::size_t best, bool wildcards) {
  if (wildcards) {
    best = std::min(best, node.with_rest);
  }
  if (rest.empty()) {
    return std::min(best, node.exact);
  }
  for (const Node& child : node.children) {
    if (child.first >= best) {
      break;
    }
    if (child.is_wildcard ? wildcards : child.level == rest.front()) {
      best = search(child, rest.subspan(1), best, true);
    }
  }
  return best;
}

}  // namespace edgestate::decode
