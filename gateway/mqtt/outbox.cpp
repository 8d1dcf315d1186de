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

void Outbox::set_filters(std::vector<std::string> filters) {
  const std::lock_guard lock(mutex_);
  filters_ = std::move(filters);
  changed_.notify_one();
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

Outbox::Work Outbox::take() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock,
                [this] { return interrupted_ || stopped_ || filters_ || !publications_.empty(); });
  Work work;
  if (std::exchange(interrupted_, false)) {
    return work;
  }
  work.filters = std::exchange(filters_, std::nullopt);
  if (!publications_.empty()) {
    bytes_ -= bytes_of(publications_.front());
    work.publication = std::move(publications_.front());
    publications_.pop_front();
  }
  return work;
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
