#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <set>
#include <vector>

#include "storage/snapshot/streams.hpp"

namespace edgestate::snapshot {

inline constexpr std::array all_streams{Stream::buckets, Stream::outages};

/// Never changed once made, so that two threads can share it. An empty body erases the entry.
using SharedEntry = std::shared_ptr<const StreamEntry>;

/// Entries of the streams in memory, in key order.
class StreamChanges {
 public:
  void put(Stream stream, StreamEntry entry);
  void forget(Stream stream, const StreamKey& key);
  /// Forgets these entries, unless a newer one has replaced them under the same key.
  void forget(Stream stream, const std::vector<SharedEntry>& entries);
  /// Forgets the entries that ended before `date`.
  void forget_before(WallTime date);
  /// Forgets the oldest buckets, then the oldest outages, and returns how many.
  std::uint64_t shrink_to(std::uint64_t bytes);

  /// The oldest entries. It takes their size off `bytes`, and stops when that is used up.
  std::vector<SharedEntry> oldest(Stream stream, std::uint64_t& bytes) const;
  /// The entries whose keys match the query, in the query's order.
  std::vector<SharedEntry> within(const StreamQuery& query) const;
  /// About the memory that they take.
  std::uint64_t bytes() const { return bytes_; }

 private:
  struct ByKey {
    using is_transparent = void;
    bool operator()(const SharedEntry& a, const SharedEntry& b) const { return a->key < b->key; }
    bool operator()(const SharedEntry& a, const StreamKey& b) const { return a->key < b; }
    bool operator()(const StreamKey& a, const SharedEntry& b) const { return a < b->key; }
  };
  using Entries = std::set<SharedEntry, ByKey>;

  Entries& of(Stream stream) { return entries_.at(static_cast<std::size_t>(stream)); }
  const Entries& of(Stream stream) const { return entries_.at(static_cast<std::size_t>(stream)); }
  Entries::iterator remove(Entries& entries, Entries::iterator entry);

  std::array<Entries, all_streams.size()> entries_;
  std::uint64_t bytes_ = 0;
};

/// Whether the query asks for an entry with this key.
bool asks_for(const StreamQuery& query, const StreamKey& key);

/// Gives a reader the file's entries together with the changes that the file may lack.
class MergedRead {
 public:
  /// `changes` are in the query's order.
  MergedRead(const StreamQuery& query, std::vector<SharedEntry> changes, StreamReader& reader);

  /// Takes the file's next entry, and returns whether the reader wants more.
  bool add(const StreamEntry& stored);
  /// Call it after the file's last entry. Passes on the remaining changes, and concludes the
  /// reader.
  void finish();

 private:
  void pass_on(const StreamEntry& entry);

  const StreamQuery& query_;
  std::vector<SharedEntry> changes_;
  std::size_t next_ = 0;
  StreamReader& reader_;
  bool goes_on_ = true;
};

}  // namespace edgestate::snapshot
