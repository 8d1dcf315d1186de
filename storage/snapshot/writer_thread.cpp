#include "storage/snapshot/writer_thread.hpp"

#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <tuple>
#include <utility>

namespace edgestate::snapshot {
namespace {

constexpr std::size_t most_queued_batches = 3;
constexpr int writer_niceness = 5;

}  // namespace

WriterThread::WriterThread(BatchWriter& writer, std::function<void()> wake)
    : writer_(writer), wake_(std::move(wake)), thread_([this] { run(); }) {}

WriterThread::~WriterThread() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

bool WriterThread::has_room() const {
  const std::lock_guard lock(mutex_);
  return queue_.size() < most_queued_batches;
}

void WriterThread::push(Batch batch) {
  {
    const std::lock_guard lock(mutex_);
    queue_.push_back(std::move(batch));
  }
  changed_.notify_all();
}

std::optional<WriteResult> WriterThread::take_result() {
  const std::lock_guard lock(mutex_);
  if (result_) {
    queue_.clear();
  }
  return std::exchange(result_, std::nullopt);
}

void WriterThread::wait(bool or_room) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return result_ || (or_room && queue_.size() < most_queued_batches); });
}

void WriterThread::push(ReadJob job) {
  {
    const std::lock_guard lock(mutex_);
    reads_.push_back(std::move(job));
  }
  changed_.notify_all();
}

std::vector<ReadJob> WriterThread::take_finished_reads() {
  const std::lock_guard lock(mutex_);
  return std::exchange(finished_reads_, {});
}

void WriterThread::wait_for_reads() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return reads_.empty(); });
}

bool WriterThread::write_next(std::unique_lock<std::mutex>& lock) {
  const Batch batch = std::move(queue_.front());
  lock.unlock();
  std::optional<WriteResult> result = writer_.write(batch);
  lock.lock();

  const bool has_news = result || queue_.size() >= most_queued_batches;
  queue_.pop_front();
  result_ = std::move(result);
  return has_news;
}

bool WriterThread::read_next(std::unique_lock<std::mutex>& lock) {
  ReadJob job = std::move(reads_.front());
  lock.unlock();
  writer_.read(job);
  lock.lock();

  reads_.pop_front();
  finished_reads_.push_back(std::move(job));
  return true;
}

void WriterThread::run() {
  pthread_setname_np(pthread_self(), "snapshot");
  // On Linux, `nice` affects only this thread. With few cores, messages and HTTP replies go first.
  std::ignore = nice(writer_niceness);
  // A limit on file size should fail the write, not end the process.
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);

  std::unique_lock lock(mutex_);
  const auto can_write = [this] {
    return !result_ && !queue_.empty();
  };
  while (true) {
    changed_.wait(lock, [&] { return stopping_ || can_write() || !reads_.empty(); });
    if (stopping_) {
      break;
    }
    if (can_write() ? write_next(lock) : read_next(lock)) {
      lock.unlock();
      changed_.notify_all();
      wake_();
      lock.lock();
    }
  }
  lock.unlock();
  writer_.close();
}

}  // namespace edgestate::snapshot
