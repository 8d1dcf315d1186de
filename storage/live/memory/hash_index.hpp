#pragma once

#include <bit>
#include <cstdint>
#include <string_view>
#include <utility>

#include "storage/live/memory/paged_array.hpp"

namespace edgestate::live {

/// Seeded, because publishers choose the ids and names, and could otherwise force collisions.
std::uint32_t hash_text(std::string_view text, std::uint64_t seed);

/// A chained hash table that grows and shrinks a bucket at a time (linear hashing), so that it
/// never stalls and never holds two copies of itself.
///
/// The chains run through the nodes, which are 32-bit numbers. `Nodes` provides
/// `next_in_bucket(node)`, a reference to the link, and `hash_of(node)`.
template <typename Nodes>
class HashIndex {
 public:
  using Node = std::uint32_t;

  HashIndex(BlockPool& pool, const Nodes& nodes) : nodes_(nodes), buckets_(pool) {
    buckets_.push_back(no_ref);
  }

  std::size_t size() const { return size_; }
  std::size_t blocks() const { return buckets_.blocks(); }

  /// The first node that `find` would look at, or `no_ref`.
  const Node& head_of(std::uint32_t hash) const { return buckets_[bucket_of(hash)]; }

  /// The node that `matches`, or `no_ref`.
  template <typename Matches>
  Node find(std::uint32_t hash, Matches matches) const {
    Node node = head_of(hash);
    while (node != no_ref && !matches(node)) {
      node = nodes_.next_in_bucket(node);
    }
    return node;
  }

  void insert(Node node) {
    link(node);
    ++size_;
    // Each step along a chain is a cache miss, so buckets outnumber nodes.
    while (buckets_.size() < size_ * 2) {
      const std::size_t added = buckets_.size();
      buckets_.push_back(no_ref);
      relink_chain(std::exchange(buckets_[added - std::bit_floor(added)], no_ref));
    }
  }

  void erase(Node node) {
    link_to(node) = nodes_.next_in_bucket(node);
    --size_;
    while (buckets_.size() > size_ * 5 / 2 + 1) {
      const Node chain = buckets_[buckets_.size() - 1];
      buckets_.pop_back();
      relink_chain(chain);
    }
  }

  /// Replaces `from` in its chain with `to`, which must be a copy of it, link included.
  void moved(Node from, Node to) { link_to(from) = to; }

 private:
  std::size_t bucket_of(std::uint32_t hash) const {
    const std::size_t mask = std::bit_ceil(buckets_.size()) - 1;
    const std::size_t bucket = hash & mask;
    return bucket < buckets_.size() ? bucket : bucket & (mask >> 1);
  }

  Node& link_to(Node node) {
    Node* place = &buckets_[bucket_of(nodes_.hash_of(node))];
    while (*place != node) {
      place = &nodes_.next_in_bucket(*place);
    }
    return *place;
  }

  void link(Node node) {
    Node& head = buckets_[bucket_of(nodes_.hash_of(node))];
    nodes_.next_in_bucket(node) = std::exchange(head, node);
  }

  void relink_chain(Node node) {
    while (node != no_ref) {
      const Node next = nodes_.next_in_bucket(node);
      link(node);
      node = next;
    }
  }

  const Nodes& nodes_;
  PagedArray<Node> buckets_;
  std::size_t size_ = 0;
};

}  // namespace edgestate::live
