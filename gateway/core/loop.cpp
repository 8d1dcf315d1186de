#include "gateway/core/loop.hpp"

#include <list>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>

namespace edgestate {
namespace {

void await_signal(boost::asio::signal_set& signals, const Loop::Task& task) {
  signals.async_wait([&signals, task](const boost::system::error_code& error, int /*signal*/) {
    if (!error) {
      await_signal(signals, task);
      task();
    }
  });
}

}  // namespace

struct Loop::Impl {
  boost::asio::io_context context{1};
  std::list<boost::asio::signal_set> signals;
};

Loop::Loop() : impl_(std::make_unique<Impl>()) {}

Loop::~Loop() = default;

void Loop::run() {
  impl_->context.run();
}

void Loop::stop() {
  impl_->context.stop();
}

void Loop::post(Task task) {
  boost::asio::post(impl_->context, std::move(task));
}

void Loop::after(Duration delay, Task task) {
  auto timer = std::make_shared<boost::asio::steady_timer>(impl_->context, delay);
  timer->async_wait([timer, task = std::move(task)](const boost::system::error_code& error) {
    if (!error) {
      task();
    }
  });
}

void Loop::on_signal(int signal, const Task& task) {
  await_signal(impl_->signals.emplace_back(impl_->context, signal), task);
}

boost::asio::io_context& Loop::context() {
  return impl_->context;
}

}  // namespace edgestate
