#include "gateway/core/loop.hpp"

#include <list>
#include <optional>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>

namespace edgestate {
namespace {

using Clock = std::chrono::steady_clock;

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

  /// Replaces any earlier wait of `rest_timer`.
  void rest_until(Clock::time_point end) {
    rest_timer.expires_at(end);
    rest_timer.async_wait([this](const boost::system::error_code& error) {
      if (!error && after_rest) {
        early_end.reset();
        std::exchange(after_rest, nullptr)();
        rest_just_began = true;
      }
    });
  }

  boost::asio::steady_timer rest_timer{context};
  Task after_rest;
  /// When the rest ends if the loop handles anything else meanwhile.
  std::optional<Clock::time_point> early_end;
  /// Set by the timer's own handler, so that `run` does not count it as activity.
  bool rest_just_began = false;
};

Loop::Loop() : impl_(std::make_unique<Impl>()) {}

Loop::~Loop() = default;

void Loop::run() {
  while (impl_->context.run_one() > 0) {
    if (!std::exchange(impl_->rest_just_began, false) && impl_->early_end) {
      impl_->rest_until(*std::exchange(impl_->early_end, std::nullopt));
    }
  }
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

void Loop::after_rest(Duration shortest, Duration longest, Task task) {
  const Clock::time_point now = Clock::now();
  impl_->after_rest = std::move(task);
  impl_->early_end = shortest < longest ? std::optional(now + shortest) : std::nullopt;
  impl_->rest_until(now + longest);
}

void Loop::on_signal(int signal, const Task& task) {
  await_signal(impl_->signals.emplace_back(impl_->context, signal), task);
}

boost::asio::io_context& Loop::context() {
  return impl_->context;
}

}  // namespace edgestate
