#include "gateway/mirror/worker.hpp"

#include <condition_variable>
#include <mutex>
#include <utility>

#include "gateway/mirror/server/client.hpp"

namespace edgestate::mirror {

struct Worker::Shared {
  std::mutex mutex;
  std::condition_variable changed;
  std::function<void()> on_finished;
  std::optional<Job> waiting;
  std::optional<Job> finished;
  bool running = false;
  bool stopping = false;

  void serve(const MirrorOptions& options) {
    Client client(options);
    std::unique_lock lock(mutex);
    while (true) {
      changed.wait(lock, [this] { return stopping || waiting; });
      if (stopping) {
        return;
      }
      std::optional<Job> job = std::exchange(waiting, std::nullopt);
      running = true;
      lock.unlock();
      client.run(*job);
      lock.lock();
      running = false;
      finished = std::move(job);
      changed.notify_all();
      if (!stopping) {
        on_finished();
      }
    }
  }
};

Worker::Worker(MirrorOptions options, std::function<void()> on_finished)
    : shared_(std::make_shared<Shared>()) {
  shared_->on_finished = std::move(on_finished);
  thread_ = std::thread([shared = shared_, kept = std::move(options)] { shared->serve(kept); });
}

Worker::~Worker() {
  std::unique_lock lock(shared_->mutex);
  shared_->stopping = true;
  const bool is_busy = shared_->running;
  lock.unlock();
  shared_->changed.notify_all();
  if (is_busy) {
    thread_.detach();
  } else {
    thread_.join();
  }
}

void Worker::start(Job job) {
  {
    const std::lock_guard lock(shared_->mutex);
    shared_->waiting = std::move(job);
  }
  shared_->changed.notify_all();
}

std::optional<Job> Worker::take_finished(Duration patience) {
  std::unique_lock lock(shared_->mutex);
  shared_->changed.wait_for(lock, patience, [this] { return shared_->finished.has_value(); });
  return std::exchange(shared_->finished, std::nullopt);
}

}  // namespace edgestate::mirror
