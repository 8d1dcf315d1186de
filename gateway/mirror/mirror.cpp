#include "gateway/mirror/mirror.hpp"

#include <utility>

#include <spdlog/spdlog.h>

#include "storage/clock/system_clock.hpp"

namespace edgestate {
namespace {

// Changes gather for this long, so that one round trip carries many.
constexpr Duration gathering_time{25};
// Even an empty job lets the worker look after its connections.
constexpr Duration longest_rest{250};
constexpr Duration longest_finish{1000};
constexpr Duration least_time_between_warnings{5000};

}  // namespace

Mirror::Mirror(Loop& loop, Store& store, const ClockState& clock, const MirrorOptions& options,
               const std::string& name, std::uint64_t seed)
    : loop_(loop),
      feed_(store, options.while_online_ttl, boot_now(), seed),
      worker_(options, [this] {
        loop_.post([this] {
          if (collect_job(Duration::zero()) && feed_.is_pressed()) {
            prepare_job();
          }
        });
      }) {
  if (options.status) {
    status_feed_.emplace(store, clock, name, options.while_online_ttl, boot_now(), seed);
  }
  start_job();
  tick();
}

MirrorStatus Mirror::status() const {
  const BootTime now = boot_now();
  MirrorStatus figures = feed_.status(now);
  if (status_feed_) {
    status_feed_->add_to(figures, now);
  }
  return figures;
}

void Mirror::tick() {
  loop_.after(gathering_time, [this] { tick(); });
  if (phase_ == Phase::idle) {
    prepare_job();
  }
}

bool Mirror::fill_job(BootTime now) {
  if (feed_.fill(job_, now)) {
    return true;
  }
  if (status_feed_) {
    status_feed_->fill(job_.status, now);
  }
  return false;
}

void Mirror::prepare_job() {
  const BootTime now = boot_now();
  if (fill_job(now)) {
    phase_ = Phase::filling;
    loop_.post([this] { prepare_job(); });
  } else if (!job_.empty() || now >= last_started_ + longest_rest) {
    start_job();
  } else {
    phase_ = Phase::idle;
  }
}

void Mirror::start_job() {
  phase_ = Phase::running;
  last_started_ = boot_now();
  worker_.start(std::exchange(job_, {}));
}

bool Mirror::collect_job(Duration patience) {
  const std::optional<mirror::Job> job = worker_.take_finished(patience);
  if (!job) {
    return false;
  }
  phase_ = Phase::idle;
  feed_.settle(*job, boot_now());
  if (status_feed_) {
    status_feed_->settle(job->status, job->report, boot_now());
  }
  log_news();
  return true;
}

void Mirror::log_news() {
  const MirrorStatus current = status();
  if (!current.error.empty() && current.error != logged_error_ && boot_now() >= next_warning_) {
    spdlog::warn("mirror: {}", current.error);
    logged_error_ = current.error;
    logged_synced_ = false;
    next_warning_ = boot_now() + least_time_between_warnings;
  } else if (current.synced && !std::exchange(logged_synced_, true)) {
    spdlog::info("mirror: in sync, with {} TTLs", current.field_ttls ? "field" : "key");
    logged_error_.clear();
  }
}

void Mirror::finish() {
  const BootTime give_up = boot_now() + longest_finish;
  while (boot_now() < give_up) {
    if (phase_ == Phase::running && !collect_job(give_up - boot_now())) {
      return;
    }
    while (fill_job(boot_now())) {
    }
    if (job_.empty()) {
      return;
    }
    start_job();
  }
}

}  // namespace edgestate
