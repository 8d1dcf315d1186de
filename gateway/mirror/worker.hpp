#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <thread>

#include "gateway/mirror/job.hpp"
#include "gateway/mirror/mirror_options.hpp"

namespace edgestate::mirror {

/// The thread that runs jobs, one at a time. Every call that can block is made there.
class Worker {
 public:
  /// `on_finished` is called from that thread after each job, and never after the destructor.
  Worker(MirrorOptions options, std::function<void()> on_finished);
  /// Does not wait for a job that is running: a name lookup cannot be interrupted.
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  void start(Job job);
  /// The job, if it has finished or does so within `patience`.
  std::optional<Job> take_finished(Duration patience = {});

 private:
  struct Shared;

  std::shared_ptr<Shared> shared_;
  std::thread thread_;
};

}  // namespace edgestate::mirror
