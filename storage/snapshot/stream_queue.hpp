#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "storage/snapshot/stream_changes.hpp"
#include "storage/snapshot/writer_thread.hpp"

namespace edgestate::snapshot {

/// The streams on the store's thread: entries that wait to be written, and reads under way.
class StreamQueue final : public Streams {
 public:
  /// `wake` asks for a call of `deliver_reads`.
  StreamQueue(WriterThread& thread, std::function<void()> wake)
      : thread_(thread), wake_(std::move(wake)) {}

  void put(Stream stream, StreamEntry entry) override;
  void erase(Stream stream, const StreamKey& key) override { put(stream, {.key = key}); }
  void drop_before(WallTime date) override { drop_before_ = date; }
  void set_max_bytes(std::uint64_t bytes) override;
  void read(StreamQuery query, std::shared_ptr<StreamReader> reader) override;
  void read_and_wait(StreamQuery query, std::shared_ptr<StreamReader> reader) override;
  StreamStats stats() const override { return stats_; }

  void deliver_reads();
  /// Whether a read has met damage since the last call.
  bool take_damage() { return std::exchange(found_damage_, false); }

  /// Whether the next snapshot has something to do for the streams.
  bool has_work() const;
  /// Whether the backlog is too large to wait for the next snapshot, or a trim is unfinished.
  bool is_pressing() const;
  /// Takes work that writes about `bytes` at most, but always some outages.
  StreamWork take(std::uint64_t bytes);
  /// Call it once `work` is on disk. `trimmed` is the result of `StreamTables::trim`.
  void confirm(const StreamWork& work, bool trimmed);
  void set_disk_bytes(std::uint64_t bytes) { stats_.disk_bytes = bytes; }

 private:
  WriterThread& thread_;
  std::function<void()> wake_;
  StreamChanges changes_;
  StreamStats stats_;
  WallTime drop_before_ = WallTime::min();
  std::uint64_t max_bytes_ = UINT64_MAX;

  // What the file was last trimmed to.
  WallTime dropped_before_ = WallTime::min();
  std::uint64_t trimmed_to_ = UINT64_MAX;
  bool trim_unfinished_ = false;

  std::size_t reads_under_way_ = 0;
  std::vector<std::shared_ptr<StreamReader>> refused_;
  bool found_damage_ = false;
};

}  // namespace edgestate::snapshot
