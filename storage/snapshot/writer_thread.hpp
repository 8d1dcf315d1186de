#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "storage/snapshot/batch_writer.hpp"

namespace edgestate::snapshot {

/// Runs a `BatchWriter` on a thread of its own, behind a short queue.
class WriterThread {
 public:
  /// `wake` is called from that thread when a full queue has room again, or there is a result.
  WriterThread(BatchWriter& writer, std::function<void()> wake);
  /// Drops what is queued.
  ~WriterThread();
  WriterThread(const WriterThread&) = delete;
  WriterThread& operator=(const WriterThread&) = delete;

  bool has_room() const;
  void push(Batch batch);
  /// Also drops the batches that were left over when the snapshot failed.
  std::optional<WriteResult> take_result();
  /// Blocks until there is a result or, if `or_room`, room in the queue.
  void wait(bool or_room);

 private:
  void run();

  BatchWriter& writer_;
  std::function<void()> wake_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Batch> queue_;
  std::optional<WriteResult> result_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace edgestate::snapshot
