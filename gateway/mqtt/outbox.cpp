#include "gateway/mqtt/outbox.hpp"

#include <utility>

#include "storage/clock/system_clock.hpp"

namespace edgestate {
namespace {

std::size_t bytes_of(const Publication& publication) {
  return sizeof publication + publication.topic.capacity() + publication.payload.capacity();
}

}  // namespace

bool Outbox::push(Publication publication) {
  const std::lock_guard lock(mutex_);
  if (bytes_ + bytes_of(publication) > most_bytes_) {
    ++dropped_;
    return false;
  }
  bytes_ += bytes_of(publications_.emplace_back(std::move(publication)));
  changed_.notify_one();
  return true;
}

void Outbox::interrupt() {
  const std::lock_guard lock(mutex_);
  interrupted_ = true;
  changed_.notify_one();
}

void Outbox::stop() {
  const std::lock_guard lock(mutex_);
  stopped_ = stopped_.value_or(boot_now());
  changed_.notify_one();
}

void Outbox::wait(Duration length) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, length,
                    [this] { return interrupted_ || stopped_ || !publications_.empty(); });
  interrupted_ = false;
}

std::optional<Publication> Outbox::take() {
  const std::lock_guard lock(mutex_);
  if (publications_.empty()) {
    return std::nullopt;
  }
  bytes_ -= bytes_of(publications_.front());
  std::optional<Publication> oldest = std::move(publications_.front());
  publications_.pop_front();
  return oldest;
}

void Outbox::sleep(Duration length) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, length, [this] { return stopped_.has_value(); });
}

std::optional<BootTime> Outbox::stopped() const {
  const std::lock_guard lock(mutex_);
  return stopped_;
}

std::uint64_t Outbox::dropped() const {
  const std::lock_guard lock(mutex_);
  return dropped_;
}

}  // namespace edgestate
