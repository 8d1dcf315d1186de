#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "storage/live/time.hpp"

namespace edgestate {

/// When room is short, buckets are deleted before outages.
enum class Stream : std::uint8_t { buckets, outages };

/// Identifies an entry, and orders its stream.
struct StreamKey {
  WallTime from;
  /// What the entry is about, such as a device id. It is not empty.
  std::string subject;

  friend bool operator==(const StreamKey&, const StreamKey&) = default;
  friend auto operator<=>(const StreamKey&, const StreamKey&) = default;
};

struct StreamEntry {
  StreamKey key;
  /// When the entry ended. None while it is still open, and then it is never dropped for its age.
  std::optional<WallTime> to;
  /// A JSON object, which the file's views take apart. See docs/snapshots.md.
  std::string body;

  friend bool operator==(const StreamEntry&, const StreamEntry&) = default;
};

/// Which entries to read.
struct StreamQuery {
  Stream stream = Stream::outages;
  /// Empty for all.
  std::string subject;
  /// The least and the greatest `from`. Only these and `after` shorten the search.
  WallTime first = WallTime::min();
  WallTime last = WallTime::max();
  /// Leaves out the entries that ended before this. `WallTime::max()` selects only open ones.
  WallTime ends_from = WallTime::min();
  bool newest_first = false;
  /// Goes on after this key, in the order of reading.
  std::optional<StreamKey> after;
  /// If set, leaves out the entries whose body it refuses, which is quicker than the reader doing
  /// so. It is called on the writer thread, and must not throw.
  std::function<bool(std::string_view body)> admits;
};

/// Takes the entries that a query finds.
class StreamReader {
 public:
  virtual ~StreamReader() = default;

  /// Called on the writer thread, in key order. Returns whether to go on.
  virtual bool visit(const StreamEntry& entry) = 0;
  /// Called on the writer thread after the last entry, for work too slow for the store's thread.
  virtual void conclude() {}
  /// Called last, on the store's thread. `failure` says why not all could be read.
  virtual void deliver(const std::optional<std::string>& failure) = 0;
};

struct StreamStats {
  /// What both streams take in the file.
  std::uint64_t disk_bytes = 0;
  /// Entries that were given up unwritten, as the disk or the write budget was short.
  std::uint64_t dropped = 0;
};

/// The history on disk: entries in time order, bounded in age and size. Use it on the store's
/// thread.
///
/// Changes are written with the next snapshot, and reads see them at once. Writing is cheapest in
/// key order. Buckets should share their `from`, which makes finding one subject's quick.
class Streams {
 public:
  virtual ~Streams() = default;

  /// Adds the entry, or replaces the one with its key.
  virtual void put(Stream stream, StreamEntry entry) = 0;
  virtual void erase(Stream stream, const StreamKey& key) = 0;

  /// Drops the entries that ended before `date`, when entries are next written.
  virtual void drop_before(WallTime date) = 0;
  /// Past this size the oldest buckets go, then the oldest outages of the subjects that have the
  /// most. 0 keeps nothing. There is no limit until it is called.
  virtual void set_max_bytes(std::uint64_t bytes) = 0;

  /// Reads without blocking. `deliver` is always called later, never from within this call.
  virtual void read(StreamQuery query, std::shared_ptr<StreamReader> reader) = 0;
  /// Blocks until `deliver` has been called. For the start, before the loop runs.
  virtual void read_and_wait(StreamQuery query, std::shared_ptr<StreamReader> reader) = 0;

  virtual StreamStats stats() const = 0;
};

}  // namespace edgestate
