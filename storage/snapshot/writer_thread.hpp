#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "storage/snapshot/batch_writer.hpp"

namespace edgestate::snapshot {

/// Runs a `BatchWriter` on a thread of its own, behind a short queue.
class WriterThread {
 public:
  /// `wake` is called from that thread when a full queue has room again, or something has ended.
  WriterThread(BatchWriter& writer, std::function<void()> wake);
  /// Drops what is queued.
  ~WriterThread();
  WriterThread(const WriterThread&) = delete;
  WriterThread& operator=(const WriterThread&) = delete;

  bool has_room() const;
  void push(Batch batch);
  /// The result of the snapshot, once it has ended. Also drops any batches left over from a
  /// failure.
  std::optional<WriteResult> take_result();
  /// Blocks until there is a result or, if `or_room`, room in the queue.
  void wait(bool or_room);

  /// Queues a read, which runs when no batch is ready to be written.
  void push(ReadJob job);
  std::vector<ReadJob> take_finished_reads();
  /// Blocks until every read has finished.
  void wait_for_reads();

 private:
  void run();
  // Each releases the lock while it works, and returns whether to wake the store's thread.
  bool write_next(std::unique_lock<std::mutex>& lock);
  bool read_next(std::unique_lock<std::mutex>& lock);

  BatchWriter& writer_;
  std::function<void()> wake_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Batch> queue_;
  std::optional<WriteResult> result_;
  std::deque<ReadJob> reads_;
  std::vector<ReadJob> finished_reads_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace edgestate::snapshot
