#pragma once

#include <functional>
#include <memory>

#include "storage/live/time.hpp"

namespace boost::asio {
class io_context;
}

namespace edgestate {

/// The event loop that owns the store. It hides Asio, whose headers are slow to compile.
class Loop {
 public:
  using Task = std::function<void()>;

  Loop();
  ~Loop();
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  void run();
  void stop();

  /// Runs the task after what is already waiting. The only call that other threads may make.
  void post(Task task);
  void after(Duration delay, Task task);
  /// Runs the task after `longest`, or after `shortest` if the loop handles anything meanwhile.
  /// Only one such task can wait.
  void after_rest(Duration shortest, Duration longest, Task task);
  void on_signal(int signal, const Task& task);

  boost::asio::io_context& context();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace edgestate
